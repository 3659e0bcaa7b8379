package launcher

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/launcher/keeper"
)

const (
	brokerPlaceholder = "${broker}"
	loadProgram       = "soak-load"
	checkTime         = 30 * time.Second
)

// brokerFor gives the plan's broker as a client must dial it.
func brokerFor(plan *event.Plan, armed *event.Armed, client string) (string, error) {
	proxy, proxied := armed.Proxies[client]
	if !proxied {
		return plan.Broker, nil
	}
	u, err := url.Parse(plan.Broker)
	if err != nil || u.Host == "" {
		return "", errors.New("the broker is no URL with a host, so it cannot be pointed at the proxy")
	}
	// Spliced, because printing the URL again would change how its other parts are escaped.
	from := strings.Index(plan.Broker, "//") + len("//")
	to := from + strings.IndexAny(plan.Broker[from:]+"/", "/?#")
	from += strings.LastIndex(plan.Broker[from:to], "@") + 1
	return plan.Broker[:from] + proxy.String() + plan.Broker[to:], nil
}

// digestOf tells one command from another, whatever ${broker} stands for.
func digestOf(c event.Client) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", c.Command)))
}

// order turns a client into what the keeper runs.
func (s site) order(c event.Client, armed *event.Armed) (keeper.Order, error) {
	broker, err := brokerFor(s.plan, armed, c.Name)
	if err != nil {
		return keeper.Order{}, err
	}
	fill := func(text string) string {
		if broker == "" && strings.Contains(text, brokerPlaceholder) {
			err = errors.New("it uses ${broker} and no broker is set: give --broker, or broker in the soak file")
		}
		return strings.ReplaceAll(text, brokerPlaceholder, broker)
	}
	order := keeper.Order{
		Client: c.Name, Digest: digestOf(c), Dir: cmp.Or(fill(c.Dir), s.plan.Workspace),
		Env:      []string{"ACEMQ_EXAMPLE_SECONDS=0", "SOAK_CLIENT=" + c.Name, "SOAK_STATE=" + s.plan.StateDir},
		BuildLog: s.buildLog(c.Name), Output: s.output(c.Name), PIDFile: s.pidFile(c.Name),
	}
	if !filepath.IsAbs(order.Dir) {
		order.Dir = filepath.Join(s.plan.Workspace, order.Dir)
	}
	if broker != "" {
		order.Env = append(order.Env, "SOAK_BROKER="+broker)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		order.Env = append(order.Env, name+"="+fill(c.Env[name]))
	}
	for _, word := range c.Build {
		order.Build = append(order.Build, fill(word))
	}
	for _, word := range c.Command {
		order.Command = append(order.Command, fill(word))
	}
	if len(c.Activity) > 0 {
		parameters := map[string]string{}
		for name, value := range c.Activity {
			parameters[name] = fill(value)
		}
		// A map of strings always encodes.
		text, _ := json.Marshal(parameters)
		program, missing := Beside(loadProgram)
		order.Command, order.Env = []string{program, "run"}, append(order.Env, "SOAK_ACTIVITY="+string(text))
		err = cmp.Or(err, missing)
	}
	if len(order.Command) == 0 {
		return order, fmt.Errorf("it is not running, and has no launch.%s.command or activity to start it with", c.Name)
	}
	return order, err
}

// checker finds what would keep a load from starting, before anything starts.
type checker struct {
	// builds says that some client has a build, which may make any client's program.
	builds bool
	// activities holds those already checked, as many clients often share one.
	activities map[string]bool
}

func (k *checker) check(ctx context.Context, c event.Client, order keeper.Order) error {
	if info, err := os.Stat(order.Dir); err != nil || !info.IsDir() {
		return fmt.Errorf("its folder %s does not exist: check launch.%s.dir and the workspace", order.Dir, c.Name)
	}
	if len(order.Build) > 0 {
		if _, err := order.Find(order.Build[0]); err != nil {
			return fmt.Errorf("its build: %w", err)
		}
		k.builds = true
	}
	if len(c.Activity) > 0 {
		// A build may make the activity's workload file or server.
		if k.builds {
			return k.checkAfterBuild(ctx, c, order)
		}
		return k.checkActivity(ctx, c, order)
	}
	program := order.Command[0]
	if _, err := order.Find(program); err != nil && len(order.Build) == 0 && (!k.builds || !strings.Contains(program, "/")) {
		return err
	}
	return nil
}

// checkAfterBuild passes over a complaint about a missing file.
func (k *checker) checkAfterBuild(ctx context.Context, c event.Client, order keeper.Order) error {
	err := k.checkActivity(ctx, c, order)
	if err != nil && (strings.Contains(err.Error(), "no such file") || strings.Contains(err.Error(), "not found")) {
		return nil
	}
	return err
}

func (k *checker) checkActivity(ctx context.Context, c event.Client, order keeper.Order) error {
	key := fmt.Sprintf("%q %q %q", c.Dir, c.Env, c.Activity)
	if k.activities[key] {
		return nil
	}
	k.activities[key] = true
	cmd, err := order.Cmd([]string{order.Command[0], "check"})
	if err != nil {
		return err
	}
	var said bytes.Buffer
	cmd.Stderr = &said
	if err := cmd.Start(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("its activity is refused: %s", cmp.Or(strings.TrimSpace(said.String()), err.Error()))
	}
	return nil
}
