package main

import (
	"bufio"
	"errors"
	"math/rand/v2"
	"os"
	"time"

	"github.com/soakctl/soakctl/bus/event"
)

// healthyRun writes the log of five healthy clients under proxy faults, with a
// reading after every second cycle as in the default schedule.
type healthyRun struct {
	out     *bufio.Writer
	random  *rand.Rand
	seq     uint64
	elapsed float64
	cycle   int
	err     error
}

var healthyClients = []string{"dotnet", "go", "java", "python", "ruby"}

// writeHealthyLog writes a complete log of at least so many events.
func writeHealthyLog(path string, events int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	r := &healthyRun{out: bufio.NewWriterSize(file, 1<<20), random: rand.New(rand.NewPCG(1, 2))}
	// A cycle has a fault, a close and the recoveries, and half of a read, a census and a reading.
	cycles := 2*events/(2*(2+len(healthyClients))+3) + 1
	r.send(event.Conductor, healthyPlan(cycles))
	for i, name := range healthyClients {
		r.send(event.Launcher, &event.Started{Client: name, PID: 4000 + i, Start: 123456})
	}
	r.settledReadings(event.PhaseBaseline)
	r.send(event.Conductor, &event.Phase{Name: event.PhaseCycling})
	for r.cycle < cycles && r.err == nil {
		if r.fault(); r.cycle%2 == 0 {
			r.read(event.PhaseCycling)
		}
	}
	r.send(event.Conductor, &event.Phase{Name: event.PhaseCooldown})
	r.elapsed += 60
	r.settledReadings(event.PhaseFinal)
	r.send(event.Conductor, &event.Decide{})
	r.send(event.Conductor, &event.End{Outcome: event.Passed})
	return errors.Join(r.err, r.out.Flush(), file.Close())
}

func healthyPlan(cycles int) *event.Plan {
	plan := &event.Plan{
		Stamp:    "20260101-000000",
		Gate:     event.Endurance,
		Faults:   event.Faults{Kinds: event.NetworkFaults, Seconds: 0.3},
		Schedule: event.Schedule{Cycles: cycles, CycleSeconds: 1, SampleSeconds: 2, CooldownSeconds: 60, ReadingGapSeconds: 5, Readings: 3},
		Limits: event.Limits{
			Descriptors: 16, Threads: 16, Processes: 16, MemoryFactor: 2, ErrorRate: 1, StallSeconds: 60, BlackholeSeconds: 300,
		},
	}
	for _, name := range healthyClients {
		plan.Clients = append(plan.Clients, event.Client{Name: name, Command: []string{name}, Samples: true})
	}
	return plan
}

func (r *healthyRun) send(stage event.Stage, payload event.Payload) event.Answer {
	r.seq++
	r.elapsed += r.random.Float64() / 1000
	line, err := event.Encode(event.Event{
		V: event.Version, Seq: r.seq, Run: "20260101-000000-3f9a1c", At: time.Unix(1767225600, 0).UTC().Add(event.Duration(r.elapsed)),
		Elapsed: event.Duration(r.elapsed).Seconds(), Type: payload.Type(), Source: stage.On(""), Data: payload,
	})
	if err == nil {
		_, err = r.out.Write(append(line, '\n'))
	}
	if r.err == nil {
		r.err = err
	}
	return event.Answer{To: r.seq}
}

func (r *healthyRun) settledReadings(phase event.PhaseName) {
	r.send(event.Conductor, &event.Phase{Name: phase})
	for range 3 {
		r.read(phase)
		r.elapsed += 5
	}
}

func (r *healthyRun) read(phase event.PhaseName) {
	answer := r.send(event.Conductor, &event.Read{Phase: phase, Cycle: r.cycle})
	r.send(event.Faulter, &event.Census{Answer: answer, Connections: new(len(healthyClients))})
	reading := &event.Reading{Answer: answer, Phase: phase, Cycle: r.cycle}
	for _, name := range healthyClients {
		reading.Clients = append(reading.Clients, r.reading(name))
	}
	r.send(event.Sampler, reading)
}

func (r *healthyRun) fault() {
	r.cycle++
	kind := event.NetworkFaults[r.cycle%len(event.NetworkFaults)]
	answer := r.send(event.Conductor, &event.Fault{Cycle: r.cycle, Kind: kind})
	closed := &event.Close{Answer: answer, Cycle: r.cycle, Fault: kind, Began: event.Duration(r.elapsed).Seconds(), Remaining: new(0)}
	for i, name := range healthyClients {
		socket := event.SocketID(7_000_000 + r.cycle*len(healthyClients) + i)
		closed.Hits = append(closed.Hits, event.Hit{Client: name, Connections: 1, Cut: []event.SocketID{socket}, Dials: 1})
	}
	r.send(event.Faulter, closed)
	r.elapsed++
	for _, name := range healthyClients {
		seconds := event.Duration(0.3 + r.random.Float64()/10).Seconds()
		r.send(event.Sampler, &event.Recovery{Client: name, Cycle: r.cycle, Fault: kind, Seconds: seconds, Dials: 1, Settled: new(r.reading(name))})
	}
}

func (r *healthyRun) reading(name string) event.ClientReading {
	messages := int64(1000 + 130*r.elapsed)
	return event.ClientReading{
		Client:    name,
		Usage:     event.Usage{RSSKB: new(50_000 + r.random.Int64N(400)), Descriptors: new(int64(29)), Threads: new(int64(10))},
		Processes: 1, Connections: new(int64(1)),
		Published: new(messages), Consumed: new(messages - 2), Failed: new(int64(0)), Samples: 1 + int64(r.elapsed*10),
	}
}
