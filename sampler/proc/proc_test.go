package proc_test

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v3/mem"
	"github.com/shirou/gopsutil/v3/process"

	"github.com/soakctl/soakctl/deploy/testbed"
	"github.com/soakctl/soakctl/sampler/proc"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// shell is a script in a session of its own. It is not waited for before the test ends.
type shell struct {
	proc.ID
	// proceed closes its input.
	proceed func() error
	output  *bufio.Reader
}

func startShell(t *testing.T, script string) shell {
	cmd := exec.Command("sh", "-c", script)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	input, output := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	})
	return shell{ID: must(proc.Find(cmd.Process.Pid)).ID, proceed: input.Close, output: bufio.NewReader(output)}
}

// printed is the process whose pid the script prints next.
func (s shell) printed() proc.ID {
	var pid int
	must(fmt.Fscanln(s.output, &pid))
	return must(proc.Find(pid)).ID
}

func TestIdentity(t *testing.T) {
	before := time.Now()
	s := startShell(t, "read _")
	p := must(s.Describe())
	if p.Parent != os.Getpid() || p.Session != s.PID || !s.Alive() {
		t.Errorf("%+v", p)
	}
	if at := s.StartedAt(); at.Before(before.Add(-2*time.Second)) || at.After(time.Now().Add(time.Second)) {
		t.Errorf("started at %v, just after %v", at, before)
	}
	stranger := proc.ID{PID: s.PID, Start: s.Start + 1}
	if _, err := stranger.Usage(); stranger.Alive() || !errors.Is(err, proc.ErrGone) || len(must(proc.Family(stranger))) > 0 {
		t.Errorf("a pid with another start time was read: %v", err)
	}
}

func TestAZombieIsNeitherAliveNorReadable(t *testing.T) {
	s := startShell(t, "read _")
	meter := proc.NewMeter(s.ID)
	defer meter.Close()
	must(meter.Read())
	_ = s.proceed()
	testbed.Eventually(t, "its end", func() bool { return !s.Alive() })
	if _, err := meter.Read(); !errors.Is(err, proc.ErrZombie) {
		t.Errorf("reading a zombie: %v", err)
	}
}

func TestUsageAgreesWithGopsutil(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("gopsutil counts descriptors only on Linux")
	}
	s := startShell(t, "exec 5</dev/null 6</dev/null; echo $$; read _")
	s.printed()
	peer := must(process.NewProcess(int32(s.PID)))
	testbed.Eventually(t, "equal readings", func() bool {
		return must(s.Usage()) == proc.Usage{
			RSSKB: int64(must(peer.MemoryInfo()).RSS / 1024), Descriptors: int64(must(peer.NumFDs())), Threads: int64(must(peer.NumThreads())),
		}
	})
	if got := s.Getenv("PATH"); got != os.Getenv("PATH") || s.Getenv("PAT") != "" {
		t.Errorf("PATH is %q", got)
	}
	self := must(proc.Find(os.Getpid()))
	testbed.Eventually(t, "equal counts of many threads", func() bool {
		return must(self.Usage()).Threads == int64(must(must(process.NewProcess(int32(self.PID))).NumThreads()))
	})
	m := must(proc.ReadMachine())
	if m.TotalKB > int64(must(mem.VirtualMemory()).Total/1024) || m.AvailableKB <= 0 || m.AvailableKB > m.TotalKB || m.Tasks < 2 {
		t.Errorf("%+v", m)
	}
}

func TestATreeKeepsItsOrphans(t *testing.T) {
	s := startShell(t, `sleep 300 & echo $!; pid=$(sleep 300 >/dev/null & echo $!); echo $pid; read _`)
	child, orphan := s.printed(), s.printed()
	bystander := startShell(t, "read _")
	var table proc.Table
	tree := table.Track(s.ID)
	check := func(when string) {
		if err := table.Refresh(); err != nil {
			t.Fatal(err)
		}
		got := tree.Members()
		if len(got) != 3 || got[0] != s.ID || !slices.Contains(got, child) || !slices.Contains(got, orphan) || slices.Contains(got, bystander.ID) {
			t.Errorf("%s: %v, want %v, %v and %v", when, got, s.ID, child, orphan)
		}
	}
	check("with a live root")
	_ = s.proceed()
	testbed.Eventually(t, "the root's end", func() bool { return !s.Alive() })
	check("with a dead root")
}

func TestATreeKeepsWhatLeftItsSession(t *testing.T) {
	testbed.Need(t, "setsid", "apt-get install util-linux")
	s := startShell(t, `exec 3<&0; (setsid sh -c 'echo $$; exec sleep 300' & read _ <&3); echo $$; exec sleep 300`)
	daemon := s.printed()
	t.Cleanup(func() { _ = syscall.Kill(daemon.PID, syscall.SIGKILL) })
	var table proc.Table
	tree := table.Track(s.ID)
	_ = table.Refresh()
	tree.Members()
	_ = s.proceed()
	s.printed()
	_ = table.Refresh()
	if got := tree.Members(); !slices.Equal(got, []proc.ID{s.ID, daemon}) {
		t.Errorf("%v, want %v and %v", got, s.ID, daemon)
	}
}

func TestSocketsTellDialledFromAccepted(t *testing.T) {
	for _, address := range []string{"127.0.0.1:0", "[::1]:0"} {
		t.Run(address, func(t *testing.T) {
			listener, err := net.Listen("tcp", address)
			if err != nil {
				t.Skip(err)
			}
			defer listener.Close()
			dialled := must(net.Dial("tcp", listener.Addr().String()))
			defer dialled.Close()
			defer must(listener.Accept()).Close()

			self := must(proc.Find(os.Getpid())).ID
			var got []string
			for _, s := range must(new(proc.Network).Sockets([]proc.ID{self, self})) {
				if s.State == proc.Established {
					got = append(got, fmt.Sprint(s.Local, s.Remote, s.Outbound))
				} else if s.Outbound {
					t.Errorf("outbound: %+v", s)
				}
			}
			want := []string{fmt.Sprint(dialled.LocalAddr(), listener.Addr(), true), fmt.Sprint(listener.Addr(), dialled.LocalAddr(), false)}
			slices.Sort(got)
			if slices.Sort(want); !slices.Equal(got, want) {
				t.Errorf("%q, want %q", got, want)
			}
		})
	}
}

// pika wakes its own loop through such a pair, and makes a new one for each attempt to connect.
func TestAProcessesOwnSocketPairIsNotOutbound(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer must(net.Dial("tcp", listener.Addr().String())).Close()
	defer must(listener.Accept()).Close()
	if err := listener.Close(); err != nil {
		t.Fatal(err)
	}
	sockets := must(new(proc.Network).Sockets([]proc.ID{must(proc.Find(os.Getpid())).ID}))
	if len(sockets) != 2 || sockets[0].Outbound || sockets[1].Outbound {
		t.Errorf("got %+v", sockets)
	}
}
