// Package leak plants real leaks in the load's own process, so that a user can
// prove that a gate catches them. It reads and writes no events.
package leak

import (
	"bytes"
	"os"
	"runtime"
	"sync"

	"github.com/soakctl/soakctl/launcher/load/param"
)

// Params are the parameters that ask for a leak.
var Params = []param.Spec{
	{Name: "leak", Default: "none", Kind: param.OneOf("none", "descriptors", "threads", "memory"), Help: "what to leak at each recovery: descriptors, threads or memory"},
	{Name: "leakevery", Default: "1", Kind: param.Between(1, 1e9), Help: "leak only at every Nth recovery"},
	{Name: "leakbytes", Default: "2^20", Kind: param.Between(1, 1<<28), Help: "the size of one leak of memory"},
}

// held keeps what was leaked from the collector, for the life of the process.
var held struct {
	sync.Mutex
	files  []*os.File
	blocks [][]byte
}

// Planter returns the function to call after each recovery, with their count.
func Planter(params *param.Map) func(recoveries int64) {
	kind, every, size := params.String("leak"), params.Count("leakevery"), params.Count("leakbytes")
	return func(recoveries int64) {
		if recoveries%every != 0 {
			return
		}
		held.Lock()
		defer held.Unlock()
		switch kind {
		case "descriptors":
			// Open fails only once the leak has used up every descriptor, and then its work is done.
			if file, err := os.Open(os.DevNull); err == nil {
				held.files = append(held.files, file)
			}
		case "threads":
			go func() {
				runtime.LockOSThread()
				select {}
			}()
		case "memory":
			// Pages that were never written are not resident.
			held.blocks = append(held.blocks, bytes.Repeat([]byte{0xa5}, int(size)))
		}
	}
}
