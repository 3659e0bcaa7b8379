package nightly

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"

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
