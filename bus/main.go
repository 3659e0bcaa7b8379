// Package bus connects a run's programs through one JetStream stream, and holds
// the loop that every stage runs.
package bus
