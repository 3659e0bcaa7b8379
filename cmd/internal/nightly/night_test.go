package nightly

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/cmd/internal/config"
)

func TestTheNotifiersArgumentsStayOutOfTheLog(t *testing.T) {
	const hook = "https://chat.example/services/T0/B0/unguessable"
	settings := config.Night{Workspace: t.TempDir(), Dir: t.TempDir(), CommandSeconds: 60, OnFailure: []string{"false", hook}}
	status, err := Run(t.Context(), settings, Options{Out: io.Discard, Refusal: errors.New("a broken file")})
	must(t, err)
	history, err := ReadHistory(settings.Dir)
	must(t, err)
	log, err := os.ReadFile(history.Nights[0].Log)
	must(t, err)
	if text := string(log); status != Failed || !strings.Contains(text, "onFailure failed: `false`") || strings.Contains(text, "unguessable") {
		t.Errorf("the night is %s, and its log has:\n%s", status, text)
	}
}

func TestACommandsOutputIsLoggedWithoutSecrets(t *testing.T) {
	t.Setenv("NPM_TOKEN", "inherited")
	t.Setenv("DEPLOY_KEY", "first-half\nsecond-half")
	var log strings.Builder
	r := &runner{log: &journal{copy: &log}, Night: config.Night{
		Workspace: t.TempDir(), CommandSeconds: 60,
		Rebuild:   [][]string{{"fetch", "--password", "hunter2"}},
		OnFailure: []string{"curl", "https://chat.example/T0/unguessable"},
	}}
	const script = `printf 'with inher'; sleep 0.1; echo ited and hunter2; echo first-half; echo and second-half
		printf '\033[2Jno route to https://chat.example/T0/unguessable'`
	must(t, r.command(t.Context(), []string{"sh", "-c", script}, "build"))
	if want := "$ build\nwith *** and ***\n***\nand ***\n\\x1b[2Jno route to ***\n"; log.String() != want {
		t.Errorf("got %q, want %q", &log, want)
	}
}

func TestOutputPastItsRoomLeavesNoPartOfASecret(t *testing.T) {
	var log strings.Builder
	output := &transcript{to: &journal{copy: &log}, redactor: event.NewRedactor([]string{"hunter2"}), room: len("built\nwith hunt")}
	for _, text := range []string{"built\nwith hunter2\n", "more\n"} {
		if n, err := io.WriteString(output, text); n != len(text) || err != nil {
			t.Fatalf("wrote %d of %q: %v", n, text, err)
		}
	}
	output.finish()
	if want := "built\n[the rest of this output is left out]\n"; log.String() != want {
		t.Errorf("got %q, want %q", &log, want)
	}
}
