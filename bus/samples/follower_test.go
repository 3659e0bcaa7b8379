package samples

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"github.com/soakctl/soakctl/bus/event"
)

const csvHeader = "elapsed_s,parent_rss_kb,parent_fd,parent_threads,child_rss_kb,child_fd,child_threads,calls,p50_us,p99_us\n"

// output is a load's file, and a follower of it.
type output struct {
	t        testing.TB
	path     string
	follower *Follower
}

func newOutput(t testing.TB) *output {
	path := filepath.Join(t.TempDir(), "workload.jsonl")
	o := &output{t: t, path: path, follower: Follow(path, 0)}
	t.Cleanup(func() { o.must(o.follower.Close()) })
	return o
}

func (o *output) must(err error) {
	o.t.Helper()
	if err != nil {
		o.t.Fatal(err)
	}
}

func (o *output) print(text string) {
	o.t.Helper()
	file, err := os.OpenFile(o.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	o.must(err)
	_, err = file.WriteString(text)
	o.must(err)
	o.must(file.Close())
}

func (o *output) next() []event.Sample {
	o.t.Helper()
	samples, err := o.follower.Next()
	o.must(err)
	return samples
}

func (o *output) expect(want ...int64) {
	o.t.Helper()
	if got := published(o.next()); !slices.Equal(got, want) {
		o.t.Fatalf("got samples %v, want %v", got, want)
	}
}

func published(samples []event.Sample) []int64 {
	var counts []int64
	for _, sample := range samples {
		counts = append(counts, *sample.Published)
	}
	return counts
}

func sampleText(counts ...int64) string {
	var text strings.Builder
	for _, n := range counts {
		fmt.Fprintf(&text, "{\"published\":%d}\n", n)
	}
	return text.String()
}

func TestFollowsAFileFromBeforeItExists(t *testing.T) {
	o := newOutput(t)
	o.expect()
	o.print("starting\n" + sampleText(1, 2) + `{"published":3`)
	o.expect(1, 2)
	o.expect()
	o.print("4}")
	o.expect(34)
	o.print("\n" + sampleText(35))
	o.expect(35)
}

func TestIgnoresAnEarlierLaunch(t *testing.T) {
	o := newOutput(t)
	earlier := sampleText(900) + "half a li"
	o.print(earlier)
	o.follower = Follow(o.path, int64(len(earlier)))
	o.expect()
	o.print(sampleText(1))
	o.expect(1)
}

func TestTruncation(t *testing.T) {
	o := newOutput(t)
	o.print(sampleText(1, 2))
	o.expect(1, 2)
	o.must(os.Truncate(o.path, 0))
	o.print(sampleText(3))
	o.expect(3)
	// Between two calls the file shrinks, and outgrows its old size.
	o.must(os.Truncate(o.path, 0))
	o.print(sampleText(40, 50, 60))
	o.expect(40, 50, 60)
}

func TestRotationLosesNothing(t *testing.T) {
	o := newOutput(t)
	o.print(sampleText(1))
	o.expect(1)
	o.print(sampleText(2))
	o.must(os.Rename(o.path, o.path+".1"))
	o.print(sampleText(3, 4, 5))
	o.expect(2, 3, 4, 5)
	o.print(sampleText(6))
	o.must(os.Remove(o.path))
	o.expect(6)
}

func TestAFloodOfSamplesGivesTheLatest(t *testing.T) {
	o := newOutput(t)
	counts := make([]int64, 100_000)
	for i := range counts {
		counts[i] = int64(i)
	}
	o.print(sampleText(counts...))
	o.expect(counts[len(counts)-MaxBatch:]...)
	o.expect()
}

func TestAFloodHidesNoSample(t *testing.T) {
	for _, noise := range []string{"y\n", `{"level":"info","msg":"published"}` + "\n", "a,b,c,d,e,f,g,h,i,j,k\n"} {
		o := newOutput(t)
		o.print(sampleText(7) + strings.Repeat(noise, 2*maxParsed/len(noise)))
		o.expect(7)
	}
}

func TestAHundredMegabyteLine(t *testing.T) {
	o := newOutput(t)
	o.print(sampleText(1) + "x")
	o.must(os.Truncate(o.path, 100<<20))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	o.expect(1)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 4<<20 {
		t.Errorf("allocated %d bytes", used)
	}
	o.print(sampleText(666, 2)) // The first is the end of the long line.
	o.expect(2)
}

func TestACSVMayHaveAnotherCaseOrSeparator(t *testing.T) {
	const clean = csvHeader + "2.5,2044,8,2,2072,5,6,100,60,3000\n"
	for _, text := range []string{strings.ToUpper(clean), strings.ReplaceAll(clean, ",", "\t"), strings.NewReplacer(",", ";", ".", ",").Replace(clean)} {
		o := newOutput(t)
		o.print(text)
		if got := o.next(); len(got) != 1 || *got[0].P99Ms != 3 || *got[0].PublishRate != 40 {
			t.Errorf("%q gives %+v", text, got)
		}
	}
}

func TestCSVRowsAreSamples(t *testing.T) {
	o := newOutput(t)
	o.print("banner\n" + csvHeader + "5,2044,8,2,2072,5,6,100,60,3000\n10,2108,8,2,2080,5,6,50,29,4")
	first := o.next()
	if len(first) != 1 || *first[0].P50Ms != 0.06 || *first[0].P99Ms != 3 || *first[0].PublishRate != 20 {
		t.Fatalf("got %+v", first)
	}
	o.print("3\n")
	o.expect(150)
	o.must(os.Truncate(o.path, 0))
	o.print("10,2108,8,2,2080,5,6,50,29,43\n15,2108,8,2,-1,-1,-1,0,0,0\n")
	if idle := o.next(); len(idle) != 1 || *idle[0].Published != 150 || idle[0].P99Ms != nil {
		t.Fatalf("got %+v, want one sample with 150 calls and no latency", idle)
	}
}

func TestAPipeIsRefused(t *testing.T) {
	o := newOutput(t)
	o.must(syscall.Mkfifo(o.path, 0o600))
	if _, err := o.follower.Next(); err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("got %v", err)
	}
}

func TestEverySampleComesOnceHoweverItIsWritten(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		var text string
		var want, got []int64
		for i := range int64(rapid.IntRange(1, 12).Draw(r, "lines")) {
			length := rapid.SampledFrom([]int{0, 10, MaxLine - 40, MaxLine + 40, blockSize - 20, blockSize + 1}).Draw(r, "padding")
			text += fmt.Sprintf("{\"published\":%d,\"x\":\"%s\"}\n", i, strings.Repeat("x", length))
			if length < MaxLine {
				want = append(want, i)
			}
		}
		sizes := rapid.SliceOfN(rapid.IntRange(0, len(text)), 0, 8).Draw(r, "sizes")
		slices.Sort(sizes)
		var at cursor
		for _, size := range append(sizes, len(text)) {
			found, err := scan(strings.NewReader(text), &at, int64(size), MaxBatch)
			if err != nil {
				r.Fatal(err)
			}
			for _, line := range found {
				got = append(got, *line.sample.Published)
			}
		}
		if !slices.Equal(got, want) {
			r.Fatalf("got %v, want %v", got, want)
		}
	})
}

func BenchmarkNothingNew(b *testing.B) {
	o := newOutput(b)
	o.print(sampleText(1))
	for b.Loop() {
		if _, err := o.follower.Next(); err != nil {
			b.Fatal(err)
		}
	}
}
