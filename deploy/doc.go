// Package deploy has no code. Its tests check the files beside it: the units,
// the CI recipes and the release script.
package deploy
