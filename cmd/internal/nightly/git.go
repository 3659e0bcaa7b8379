package nightly

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/soakctl/soakctl/reporter/phrase"
)

// git gives a command's output, and false outside a checkout or without git.
func git(ctx context.Context, workspace string, args ...string) (string, bool) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks"}, args...)...)
	cmd.Dir, cmd.WaitDelay = workspace, grace
	out, err := cmd.Output()
	return strings.TrimSpace(string(out)), err == nil
}

func (r *runner) noteRevision(ctx context.Context) {
	commit, ok := git(ctx, r.Workspace, "rev-parse", "--verify", "HEAD")
	if !ok {
		return
	}
	changes, _ := git(ctx, r.Workspace, "status", "--porcelain", "--untracked-files=no")
	if now := (Revision{commit, changes != ""}); now != r.record.Revision {
		r.record.Revision = now
		r.log.say("commit    %s", now)
	}
}

func (r Revision) String() string {
	if r.Dirty {
		return r.Commit + ", with uncommitted changes"
	}
	return r.Commit
}

// A record is not trusted to name an argument of git's.
var commitName = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

// suspects says which commits may have broken a failed night.
func suspects(ctx context.Context, workspace string, night Night) string {
	green := night.LastGreen
	switch {
	case green == nil:
		return "no earlier night has passed, so there is no range to bisect"
	case night.Commit == "":
		return "the last green night was " + green.Date
	case !commitName.MatchString(green.Commit):
		return fmt.Sprintf("the last green night was %s, at a commit that it did not record: git log --since=%sT00:00", green.Date, green.Date)
	}
	said := fmt.Sprintf("the last green night was %s, at commit %s\n", green.Date, green.Revision)
	if green.Commit == night.Commit {
		return said + "tonight's commit is the same, so there is nothing to bisect: look at uncommitted changes, dependencies and the machine"
	}
	span := green.Commit + ".." + night.Commit
	switch commits, ok := git(ctx, workspace, "rev-list", span, "--"); {
	case !ok:
		return said + "this checkout lacks that commit: fetch it, then bisect " + span
	case commits == "":
		return said + "tonight's commit is older than that one, so there is nothing to bisect"
	default:
		return fmt.Sprintf("%sthe range to bisect is %s (%s):\n  git bisect start %s %s",
			said, span, phrase.Plural(len(strings.Fields(commits)), "commit", "commits"), night.Commit, green.Commit)
	}
}
