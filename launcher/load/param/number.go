package param

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// The bounded digits keep a hostile exponent from costing time or memory.
var (
	decimal = regexp.MustCompile(`^((?:\d{1,30}\.?\d{0,30}|\.\d{1,30})(?:e[+-]?\d{1,3})?)([kmbgt]?)$`)
	power   = regexp.MustCompile(`^(\d{1,19})\^(\d{1,3})$`)
	scales  = map[string]int64{"": 1, "k": 1e3, "m": 1e6, "b": 1e9, "g": 1e9, "t": 1e12}
)

// parseNumber is exact, so that 1.1M is 1,100,000 and a large count keeps its last digit.
func parseNumber(text string) (*big.Rat, error) {
	s := strings.ToLower(strings.TrimSpace(text))
	if m := power.FindStringSubmatch(s); m != nil {
		base, _ := new(big.Int).SetString(m[1], 10)
		exponent, _ := new(big.Int).SetString(m[2], 10)
		return new(big.Rat).SetInt(base.Exp(base, exponent, nil)), nil
	}
	if m := decimal.FindStringSubmatch(s); m != nil {
		if n, ok := new(big.Rat).SetString(m[1]); ok {
			return n.Mul(n, big.NewRat(scales[m[2]], 1)), nil
		}
	}
	return nil, fmt.Errorf("%q is not a number from zero up, such as 500, 1.5M, 1E6 or 2^10", text)
}

// ParseCount reads a whole number such as 500, 1.5M, 1E6 or 2^10.
func ParseCount(text string) (int64, error) {
	n, err := parseNumber(text)
	switch {
	case err != nil:
		return 0, err
	case !n.IsInt():
		return 0, fmt.Errorf("%s is not a whole number", text)
	case !n.Num().IsInt64():
		return 0, fmt.Errorf("%s overflows: the largest count is %d", text, int64(math.MaxInt64))
	}
	return n.Num().Int64(), nil
}

// ParseFloat reads a number written as for ParseCount, which may be fractional.
func ParseFloat(text string) (float64, error) {
	n, err := parseNumber(text)
	if err != nil {
		return 0, err
	}
	f, _ := n.Float64()
	if f > math.MaxInt64 {
		return 0, fmt.Errorf("%s overflows: the largest number is %d", text, int64(math.MaxInt64))
	}
	return f, nil
}

// ParseDuration reads seconds (1.5), or a time with its unit (250ms, 2m).
func ParseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if err != nil && strings.Trim(text, "0123456789.") == "" {
		d, err = time.ParseDuration(text + "s")
	}
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%q is not a length of time: use seconds (1.5) or a unit (250ms, 2m)", text)
	}
	return d, nil
}

// Range is the cycles from From up to, and without, To.
type Range struct{ From, To int64 }

// ParseRange reads N (which is 0..N), A..B or A..+N.
func ParseRange(text string) (Range, error) {
	first, last, ok := strings.Cut(text, "..")
	if !ok {
		first, last = "0", text
	}
	last, relative := strings.CutPrefix(last, "+")
	from, err := ParseCount(first)
	if err != nil {
		return Range{}, err
	}
	to, err := ParseCount(last)
	if err != nil {
		return Range{}, err
	}
	if relative {
		if to > math.MaxInt64-from {
			return Range{}, fmt.Errorf("%s overflows: the last cycle is at most %d", text, int64(math.MaxInt64))
		}
		to += from
	}
	if to < from {
		return Range{}, fmt.Errorf("%s ends before it starts", text)
	}
	return Range{from, to}, nil
}

// MaxThreads is the most motors that one activity may have.
const MaxThreads = 10_000

// ParseThreads reads a number, Nx (per CPU) or auto (ten per CPU).
func ParseThreads(text string) (int, error) {
	s := strings.ToLower(text)
	if s == "auto" {
		s = "10x"
	}
	s, perCPU := strings.CutSuffix(s, "x")
	n, err := ParseFloat(s)
	if perCPU {
		n = math.Ceil(n * float64(runtime.NumCPU()))
	}
	if err != nil || n < 1 || n > MaxThreads || n != math.Trunc(n) {
		return 0, fmt.Errorf("%q is not a thread count: use 1 to %d, Nx (per CPU) or auto", text, MaxThreads)
	}
	return int(n), nil
}

// Rate is a pace for a whole activity. The zero Rate is unlimited.
type Rate struct {
	PerSecond float64
	Burst     float64 // a late activity catches up at PerSecond x Burst
}

// slowestRate keeps the time between two ops well inside a time.Duration.
const slowestRate = 1e-6

// ParseRate reads ops per second, then optionally a comma and the burst; or "unlimited".
func ParseRate(text string) (Rate, error) {
	if text == "unlimited" {
		return Rate{}, nil
	}
	perSecond, burst, ok := strings.Cut(text, ",")
	if !ok {
		burst = "1.1"
	}
	n, err := ParseFloat(strings.TrimSuffix(perSecond, "/s"))
	if err != nil {
		return Rate{}, err
	}
	if n < slowestRate {
		return Rate{}, fmt.Errorf("a rate of %s would run nothing: use a higher one, or unlimited", perSecond)
	}
	b, err := strconv.ParseFloat(strings.TrimSpace(burst), 64)
	// The leading zero refuses 1,000 and 2,050, which were meant as thousands.
	if err != nil || !(b >= 1 && b < 100) || strings.HasPrefix(burst, "0") {
		return Rate{}, fmt.Errorf("the burst after the comma in %q must be from 1 to under 100, as in 500,1.1", text)
	}
	return Rate{n, b}, nil
}
