package workload

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/soakctl/soakctl/launcher/load/param"
)

// binding is a pure function of the cycle: steps from number to number, the last of which may pick one of texts.
type binding struct {
	steps []func(int64) int64
	texts []string
}

// functions each add their step to a binding.
var functions = map[string]struct {
	usage string
	arity int
	add   func(b *binding, args []string) error
}{
	"Identity":        {"Identity()", 0, func(*binding, []string) error { return nil }},
	"Hash":            {"Hash()", 0, addHash},
	"HashRange":       {"HashRange(1,100)", 2, addHashRange},
	"Mod":             {"Mod(10)", 1, addMod},
	"WeightedStrings": {"WeightedStrings('a:3;b:1')", 1, addWeightedStrings},
}

var (
	call     = regexp.MustCompile(`^\s*(\w+)\s*\(((?:'[^']*'|"[^"]*"|[^'"()])*)\)\s*(?:;\s*|$)`)
	argument = regexp.MustCompile(`'[^']*'|"[^"]*"|[^,\s]+`)
)

func parseBinding(recipe string) (*binding, error) {
	b := &binding{}
	for rest := recipe; ; {
		m := call.FindStringSubmatch(rest)
		if m == nil {
			return nil, fmt.Errorf("cannot read %q: write functions such as Hash(); Mod(10)", rest)
		}
		f, ok := functions[m[1]]
		if !ok {
			known := strings.Join(slices.Sorted(maps.Keys(functions)), ", ")
			return nil, fmt.Errorf("unknown function %q: use one of %s", m[1], known)
		}
		if b.texts != nil {
			return nil, fmt.Errorf("%s needs a number, so it cannot follow WeightedStrings", m[1])
		}
		args := argument.FindAllString(m[2], -1)
		if len(args) != f.arity {
			return nil, fmt.Errorf("%s has the wrong number of arguments: write it as %s", m[1], f.usage)
		}
		if err := f.add(b, args); err != nil {
			return nil, fmt.Errorf("%s: %w", m[1], err)
		}
		if rest = rest[len(m[0]):]; rest == "" {
			return b, nil
		}
	}
}

func (b *binding) append(dst []byte, cycle int64) []byte {
	for _, step := range b.steps {
		cycle = step(cycle)
	}
	if b.texts != nil {
		return append(dst, b.texts[cycle]...)
	}
	return strconv.AppendInt(dst, cycle, 10)
}

// hash is SplitMix64's output function, less the sign. Recorded workloads depend on its values.
func hash(n int64) int64 {
	x := uint64(n) + 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return int64((x ^ x>>31) >> 1)
}

// integer reads an argument, which may have a sign and Java's L.
func integer(arg string) (int64, error) {
	digits, negative := strings.CutPrefix(strings.TrimSuffix(arg, "L"), "-")
	n, err := param.ParseCount(digits)
	if negative {
		n = -n
	}
	return n, err
}

func addHash(b *binding, _ []string) error {
	b.steps = append(b.steps, hash)
	return nil
}

func addHashRange(b *binding, args []string) error {
	low, lowErr := integer(args[0])
	high, highErr := integer(args[1])
	if err := errors.Join(lowErr, highErr); err != nil {
		return err
	}
	if high < low {
		return fmt.Errorf("the range %d to %d ends before it starts", low, high)
	}
	width := uint64(high-low) + 1
	b.steps = append(b.steps, func(n int64) int64 { return low + int64(uint64(hash(n))%width) })
	return nil
}

func addMod(b *binding, args []string) error {
	divisor, err := integer(args[0])
	if err != nil {
		return err
	}
	if divisor < 1 {
		return errors.New("the divisor must be at least 1")
	}
	b.steps = append(b.steps, func(n int64) int64 { return n % divisor })
	return nil
}

func addWeightedStrings(b *binding, args []string) error {
	var (
		ends  []float64
		total float64
	)
	for entry := range strings.SplitSeq(strings.Trim(args[0], `'";`), ";") {
		colon := strings.LastIndex(entry, ":")
		weight, err := param.ParseFloat(entry[colon+1:])
		if colon < 0 || err != nil {
			return fmt.Errorf("%q is not text:weight, as in 'a:3;b:1'", entry)
		}
		if weight > 0 {
			total += weight
			ends = append(ends, total)
			b.texts = append(b.texts, strings.TrimSpace(entry[:colon]))
		}
	}
	if total == 0 {
		return errors.New("at least one weight must be above zero")
	}
	b.steps = append(b.steps, func(n int64) int64 {
		return int64(sort.SearchFloat64s(ends, float64(hash(n))/math.MaxInt64*total))
	})
	return nil
}
