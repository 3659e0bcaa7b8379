package jvm

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/soakctl/soakctl/deploy/testbed"
	"github.com/soakctl/soakctl/sampler/proc"
)

func TestRealJVMs(t *testing.T) {
	const install = "apt-get install default-jdk-headless"
	java, classes := testbed.Need(t, "java", install), t.TempDir()
	if out, err := exec.Command(testbed.Need(t, "javac", install), "-d", classes, "testdata/Retain.java").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, flags := range []string{
		"-XX:+UseG1GC", "-XX:+UseSerialGC", "-XX:+UseParallelGC", "-XX:+UseG1GC -Xmx100m -Xms100m", "-XX:+UseSerialGC -Xmx301m",
		"-XX:+UseG1GC -XX:-UseCompressedOops",
	} {
		t.Run(flags, func(t *testing.T) {
			started := testbed.Start(t, exec.Command(java, append(strings.Fields(flags), "-cp", classes, "Retain")...))
			started.Await(t, func() bool { return strings.Contains(started.Output(), "ready") })
			p, err := proc.Find(started.PID)
			if err != nil {
				t.Fatal(err)
			}
			heap, err := Read(p.ID, p.PerfData())
			if err != nil {
				t.Fatal(err)
			}
			if heap.SurvivedKB < 32<<10 || heap.SurvivedKB > 44<<10 || heap.Collections < 1 || heap.FullCollections < 1 {
				t.Errorf("with 32 MiB kept: %+v", heap)
			}
			if usage, _ := p.Usage(); runtime.GOOS == "linux" {
				if heap.HeapResidentKB == nil {
					t.Fatal("the heap was not found")
				}
				if outside := usage.RSSKB - *heap.HeapResidentKB; *heap.HeapResidentKB < 32<<10 || outside < 10<<10 {
					t.Errorf("%d kB of %d kB are heap", *heap.HeapResidentKB, usage.RSSKB)
				}
			}
			checkDamageIsSurvived(t, p.PerfData())
		})
	}
}

func TestAHeapThatShrinksWhileItIsListedIsFound(t *testing.T) {
	listed := []proc.Mapping{
		{From: 100, To: 120, RSSKB: 20}, {From: 120, To: 130}, {From: 120, To: 140},
		{From: 140, To: 160, RSSKB: 5}, {From: 150, To: 200},
	}
	if got := residentIn(withoutOverlaps(listed), 100); got == nil || *got != 25 {
		t.Errorf("got %v, want 25", got)
	}
}

func checkDamageIsSurvived(t *testing.T, path string) {
	whole, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		data := append([]byte(nil), whole[:rapid.IntRange(1, len(whole)).Draw(t, "length")]...)
		data[rapid.IntRange(0, len(data)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		if found, err := parse(data); (found == nil) == (err == nil) {
			t.Fatalf("%d counters, and the error %v", len(found), err)
		}
	})
}
