package eventlog

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/soakctl/soakctl/bus/event"
)

const (
	// MaxClients is the most clients that a .tsv may have.
	MaxClients = 10_000
	// MaxCycles is the most counts that a .closes may have.
	MaxCycles       = 1_000_000
	maxName         = 255
	closesExtension = ".closes"
)

var (
	aceMQColumns = []string{"epoch", "phase", "lang", "rss_kb", "fds", "threads", "published", "consumed", "connections"}
	aceMQPhases  = []event.PhaseName{event.PhaseBaseline, event.PhaseCycling, event.PhaseFinal}
)

// round is one reading of every client, which a .tsv has as a row for each.
type round struct {
	epoch       int64
	phase       event.PhaseName
	connections *int
	clients     []event.ClientReading
}

// stretch is the rounds of one phase.
type stretch struct {
	rounds      int
	first, last int64
}

func importAceMQ(f format, path string, out *stream) error {
	stretches := map[event.PhaseName]stretch{}
	var start int64 = unread
	clients, err := readRounds(f, path, func(r round) error {
		if start == unread {
			start = r.epoch
		}
		s := stretches[r.phase]
		if s.rounds++; s.rounds == 1 {
			s.first = r.epoch
		}
		s.last = r.epoch
		stretches[r.phase] = s
		return nil
	})
	if err != nil {
		return err
	}
	counts, err := readCloses(closesBeside(path))
	hasCloses := !errors.Is(err, fs.ErrNotExist)
	if err != nil && hasCloses {
		return err
	}

	plan := &out.plan
	plan.Clients = clients
	plan.Faults = event.Faults{Kinds: []event.FaultKind{event.FaultManagement}}
	plan.Schedule = aceMQSchedule(plan.Schedule, stretches, len(counts))
	if plan.Files.TSV, plan.Files.Closes = out.input, ""; hasCloses {
		plan.Files.Closes = closesBeside(out.input)
	}
	out.begin(time.Unix(start, 0))
	if len(counts) == 0 {
		out.send(0, &event.Notice{Message: filepath.Base(closesBeside(path)) +
			" is missing or empty, so nothing shows that a connection was ever closed"})
	}

	replay := aceMQReplay{out: out, start: start, counts: counts, cyclingRounds: stretches[event.PhaseCycling].rounds}
	if _, err := readRounds(f, path, replay.add); err != nil {
		return err
	}
	if replay.phase == event.PhaseFinal {
		out.send(replay.elapsed, &event.Decide{})
	}
	return nil
}

// aceMQSchedule keeps of base only what the recording cannot tell.
func aceMQSchedule(base event.Schedule, stretches map[event.PhaseName]stretch, cycles int) event.Schedule {
	baseline, cycling, final := stretches[event.PhaseBaseline], stretches[event.PhaseCycling], stretches[event.PhaseFinal]
	base.Cycles, base.Readings, base.DurationSeconds, base.Fast = cycles, baseline.rounds, 0, false
	if baseline.rounds > 1 {
		base.ReadingGapSeconds = interval(baseline.last-baseline.first, baseline.rounds-1)
	}
	if cycling.rounds > 0 {
		base.CycleSeconds = interval(cycling.last-baseline.last, cycles)
		base.SampleSeconds = interval(cycling.last-baseline.last, cycling.rounds)
		if final.first >= cycling.last {
			base.CooldownSeconds = float64(final.first - cycling.last)
		}
	}
	return base
}

// aceMQReplay sends the rounds, with the cycles spread evenly over the cycling ones.
type aceMQReplay struct {
	out           *stream
	start         int64
	counts        []int
	cyclingRounds int

	phase          event.PhaseName
	elapsed        float64
	cycle, cycling int
}

func (a *aceMQReplay) add(r round) error {
	elapsed := float64(r.epoch - a.start)
	switch {
	case r.phase == event.PhaseCycling:
		a.cycling++
		a.closeUpTo(a.cycling*len(a.counts)/a.cyclingRounds, elapsed)
	case r.phase == event.PhaseFinal && a.phase != event.PhaseFinal:
		if a.cyclingRounds == 0 {
			a.closeUpTo(len(a.counts), elapsed)
		}
		a.enter(event.PhaseCooldown, a.elapsed)
	}
	a.enter(r.phase, elapsed)
	a.elapsed = elapsed

	answer := a.out.ask(elapsed, r.phase, a.cycle)
	census := &event.Census{Answer: answer, Connections: r.connections}
	if r.connections == nil {
		census.Unread = notRecorded
	}
	a.out.send(elapsed, census)
	a.out.send(elapsed, &event.Reading{Answer: answer, Phase: r.phase, Cycle: a.cycle, Clients: r.clients})
	return a.out.err
}

func (a *aceMQReplay) enter(phase event.PhaseName, elapsed float64) {
	if a.phase != phase {
		a.phase = phase
		a.out.send(elapsed, &event.Phase{Name: phase})
	}
}

// closeUpTo sends the closes that fall between the last round and one at elapsed.
func (a *aceMQReplay) closeUpTo(cycle int, elapsed float64) {
	a.enter(event.PhaseCycling, a.elapsed)
	from, due := a.elapsed, cycle-a.cycle
	for i := range due {
		a.cycle++
		a.elapsed = from + (elapsed-from)*(float64(i)+0.5)/float64(due)
		closed := &event.Close{Cycle: a.cycle, Fault: event.FaultManagement, Began: a.elapsed, Remaining: ifRead(a.counts[a.cycle-1])}
		a.out.send(a.elapsed, closed)
	}
}

// readRounds groups the rows into rounds, and gives the clients in the order of their first rows.
func readRounds(f format, path string, each func(round) error) ([]event.Client, error) {
	type member struct {
		place, lastRound int
		samples          int64
	}
	var (
		clients       []event.Client
		members       = map[string]*member{}
		current       round
		rounds, place int
		latest        int64
	)
	err := f.rows(path, func(s *sheet) error {
		epoch, phase, reading := s.seconds("epoch", latest), phaseOf(s, current.phase), clientReading(s)
		m := members[reading.Client]
		if m == nil {
			checkName(s, reading.Client, len(clients))
			m = &member{place: len(clients)}
			members[reading.Client] = m
			clients = append(clients, event.Client{Name: reading.Client, Samples: true})
		}
		connections := ifRead(int(s.figure("connections")))
		if s.err != nil {
			return s.err
		}
		// Rounds can share a second and a round can span two, so the clients' order tells them apart.
		if phase != current.phase || m.lastRound == rounds || m.place < place && epoch > latest {
			if rounds++; rounds > 1 {
				if err := each(current); err != nil {
					return err
				}
			}
			current = round{epoch: epoch, phase: phase, clients: make([]event.ClientReading, 0, len(current.clients))}
		}
		if current.connections == nil {
			current.connections = connections
		}
		if reading.Published != nil || reading.Consumed != nil {
			m.samples++
		}
		reading.Samples = m.samples
		current.clients = append(current.clients, reading)
		m.lastRound, place, latest = rounds, m.place, epoch
		return nil
	})
	if err != nil {
		return nil, err
	}
	return clients, each(current)
}

func phaseOf(s *sheet, previous event.PhaseName) event.PhaseName {
	phase := event.PhaseName(strings.ToLower(s.cell("phase")))
	switch {
	case !slices.Contains(aceMQPhases, phase):
		s.failf("phase is %.40q: it must be baseline, cycling or final", s.cell("phase"))
	case previous == "" && phase != event.PhaseBaseline:
		s.failf("the first row is of the %s phase: a run begins with its baseline, so rows are missing or out of order", phase)
	case previous != "" && previous != event.PhaseBaseline && phase == event.PhaseBaseline:
		s.failf("a baseline row follows a %s row: sort the rows by epoch, and keep each run in a file of its own", previous)
	}
	return phase
}

func checkName(s *sheet, name string, others int) {
	switch {
	case name == "" || len(name) > maxName || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		s.failf("lang is %.40q: a client's name is 1 to %d bytes of printable UTF-8", name, maxName)
	case others == MaxClients:
		s.failf("more than the limit of %d clients", MaxClients)
	}
}

func clientReading(s *sheet) event.ClientReading {
	rssKB, descriptors, threads := s.figure("rss_kb"), s.figure("fds"), s.figure("threads")
	reading := event.ClientReading{
		Client:    s.cell("lang"),
		Usage:     held(rssKB, descriptors, threads),
		Gone:      rssKB == 0 && descriptors == 0 && threads == 0,
		Published: ifRead(s.figure("published")),
		Consumed:  ifRead(s.figure("consumed")),
	}
	if !reading.Gone && !whole(reading.Usage) {
		reading.Unread = notRecorded
	}
	return reading
}

func closesBeside(path string) string {
	return strings.TrimSuffix(path, filepath.Ext(path)) + closesExtension
}

// readCloses gives the count of connections after each cycle's close.
func readCloses(path string) ([]int, error) {
	s, err := openSheet(path)
	if err != nil {
		return nil, err
	}
	defer s.close()
	var counts []int
	for line, ok := s.nextLine(); ok; line, ok = s.nextLine() {
		if len(counts) == MaxCycles {
			s.failf("more than the limit of %d cycles", MaxCycles)
		}
		counts = append(counts, int(s.whole("the count of connections", strings.Trim(line, " \t,;\""))))
	}
	return counts, s.err
}
