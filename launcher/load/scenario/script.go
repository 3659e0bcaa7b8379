package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/soakctl/soakctl/launcher/load/control"
	"github.com/soakctl/soakctl/launcher/load/param"
)

// The verbs that only a scenario has. The others are those of a control.Request.
const (
	Run   = "run"
	Start = "start"
	Wait  = "wait"

	waitMillis = "waitmillis"
)

// Command is one step of a scenario.
type Command struct {
	Verb string
	// Alias is the activity that it addresses. A status without one addresses all.
	Alias  string
	Values param.Values
	Pause  time.Duration
}

// Starts reports whether the command starts an activity.
func (c Command) Starts() bool { return c.Verb == Run || c.Verb == Start }

func isVerb(word string) bool {
	switch word {
	case Run, Start, Wait, waitMillis, control.Set, control.Stop, control.Await, control.Status:
		return true
	}
	return false
}

func isBare(word string) bool { return !strings.Contains(word, "=") && !strings.HasPrefix(word, "{") }

// Parse reads a command line. A bare word starts a command, and the key=value words and JSON maps after it belong to it.
func Parse(words []string) ([]Command, error) {
	var script []Command
	for len(words) > 0 {
		c := Command{Verb: words[0], Values: param.Values{}}
		if !isVerb(c.Verb) {
			name, _, _ := strings.Cut(c.Verb, "=") // the value may be a secret
			return nil, fmt.Errorf("unknown command %q: use run, start, stop, await, set, status, wait or waitmillis, and write parameters after it as key=value", name)
		}
		words = words[1:]
		var operand string
		if !c.Starts() && len(words) > 0 && isBare(words[0]) && (c.Verb != control.Status || !isVerb(words[0])) {
			operand, words = words[0], words[1:]
		}
		for ; len(words) > 0 && !isBare(words[0]); words = words[1:] {
			if err := c.add(words[0]); err != nil {
				return nil, fmt.Errorf("%s: %w", c.Verb, err)
			}
		}
		if err := c.resolve(operand); err != nil {
			return nil, fmt.Errorf("%s: %w", c.Verb, err)
		}
		script = append(script, c)
	}
	return script, nil
}

func (c *Command) add(word string) error {
	name, value, _ := strings.Cut(word, "=")
	values := param.Values{name: value}
	if strings.HasPrefix(word, "{") {
		var err error
		if values, err = param.ParseJSON(word); err != nil {
			return err
		}
	}
	for name := range values {
		if _, twice := c.Values[name]; twice {
			return fmt.Errorf("parameter %s is given twice", name)
		}
	}
	maps.Copy(c.Values, values)
	return nil
}

// take removes and returns one of the command's values.
func (c *Command) take(name string) string {
	value := c.Values[name]
	delete(c.Values, name)
	return value
}

func (c *Command) resolve(operand string) (err error) {
	switch c.Verb {
	case Run, Start:
		return nil
	case Wait, waitMillis:
		if c.Pause, err = c.pause(operand); err != nil {
			return err
		}
		c.Verb = Wait
	default:
		c.Alias = cmp.Or(operand, c.take("activity"), c.take("alias"))
		if c.Alias == "" && c.Verb != control.Status {
			return errors.New("name the activity by its alias")
		}
	}
	if c.Verb == control.Set {
		if len(c.Values) == 0 {
			return errors.New("say what to change, as in threads=8")
		}
		return nil
	}
	for name := range c.Values {
		return fmt.Errorf("unknown parameter %q", name)
	}
	return nil
}

func (c *Command) pause(operand string) (time.Duration, error) {
	millis := c.take("ms")
	if c.Verb == waitMillis {
		millis = cmp.Or(operand, millis)
	} else if strings.ContainsAny(operand, "smh") && millis == "" {
		return param.ParseDuration(operand)
	}
	n, err := param.ParseFloat(millis)
	if err != nil || n > 1e12 {
		return 0, errors.New("say how long, as in waitmillis 500, wait ms=500 or wait 2s")
	}
	return time.Duration(n * float64(time.Millisecond)), nil
}
