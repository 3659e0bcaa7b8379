package keeper

import (
	"fmt"
	"os"
	"strconv"
)

const mebibyte = 1 << 20

// Limits bound what one load may use.
type Limits struct {
	// OutputBytes is how much one launch may add to its output file.
	OutputBytes int64
	// Processes is the most processes in one load's tree.
	Processes int64
	// MemoryBytes is the most resident memory of one load's tree. At 0, a load
	// is stopped only when the machine runs short.
	MemoryBytes int64
}

// LimitsFor gives the limits for a start of so many loads, with the
// environment's changes.
func LimitsFor(loads int) (Limits, error) {
	const allOutput = 4096 * mebibyte
	limits := Limits{
		OutputBytes: min(64*mebibyte, max(4*mebibyte, allOutput/int64(max(loads, 1)))),
		Processes:   2000,
	}
	for _, setting := range []struct {
		variable string
		unit     int64
		limit    *int64
	}{
		{"SOAK_MAX_OUTPUT_MB", mebibyte, &limits.OutputBytes},
		{"SOAK_MAX_PROCESSES", 1, &limits.Processes},
		{"SOAK_MAX_MEMORY_MB", mebibyte, &limits.MemoryBytes},
	} {
		text := os.Getenv(setting.variable)
		if text == "" {
			continue
		}
		n, err := strconv.ParseInt(text, 10, 32)
		if err != nil || n < 1 {
			return limits, fmt.Errorf("%s is %q: give a whole number above 0, or unset it", setting.variable, text)
		}
		*setting.limit = n * setting.unit
	}
	return limits, nil
}
