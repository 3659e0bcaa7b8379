package journal

import (
	"testing"

	"github.com/soakctl/soakctl/bus/event"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFold(t *testing.T) {
	path := Path(t.TempDir(), "a/run", "host")
	file, err := Create(path)
	must(t, err)
	j, err := Open(path)
	must(t, err)
	if !j.Kept || j.Spent() || !j.Of("a/run") || j.Of("a") {
		t.Errorf("a new journal is %+v", j)
	}
	must(t, Write(file, Entry{Keeper: &Keeper{Boot: Boot()}}))
	must(t, Write(file, Entry{Started: &Load{Client: "early", Offset: 9}}))
	_, err = file.WriteString(`{"started":{"client":"torn by a full di`)
	must(t, err)
	must(t, j.Refresh())
	must(t, Write(file, Entry{Started: &Load{Client: "late", Offset: 9}}))
	must(t, Write(file, Entry{Trimmed: "late"}))
	must(t, Write(file, Entry{Exited: &event.Exited{Client: "early"}}))
	must(t, j.MarkStopping("first"))
	must(t, j.MarkStopping("second"))
	must(t, Write(file, Entry{Exited: &event.Exited{Client: "late"}}))
	must(t, file.Close())
	must(t, j.Refresh())

	early, late := j.Loads["early"], j.Loads["late"]
	if len(j.Loads) != 2 || early.Exit == nil || late.Exit != nil || early.Begins() != 9 || late.Begins() != 0 {
		t.Errorf("got %d loads, with %+v and %+v", len(j.Loads), early, late)
	}
	if j.Stopping.Reason != "first" || !j.Spent() {
		t.Errorf("the journal is %+v", j)
	}
}

func TestAnotherBootsProcessesAreForgotten(t *testing.T) {
	dir := t.TempDir()
	file, err := Create(Path(dir, "run", ""))
	must(t, err)
	must(t, Write(file, Entry{Keeper: &Keeper{Boot: "another"}}))
	must(t, Write(file, Entry{Started: &Load{Client: "a"}}))
	must(t, file.Close())
	if j := All(dir)[0]; len(j.Roots()) > 0 || !j.Spent() || j.Keeper == nil || j.Keeper.ID.PID != 0 {
		t.Errorf("the journal is %+v", j)
	}
}
