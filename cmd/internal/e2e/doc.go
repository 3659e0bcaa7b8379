// Package e2e has only tests. They build the binaries and use them as a person
// would, with real clients and servers, and check that nothing is left running.
package e2e
