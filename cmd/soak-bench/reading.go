package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/prometheus/procfs"

	"github.com/soakctl/soakctl/sampler/proc"
)

// compareReading reads one process's resident memory, descriptors and threads.
func compareReading(ctx context.Context, b *bench) ([]row, error) {
	var rows []row
	for _, extra := range []int{0, 10_000} {
		r, err := b.readHolder(ctx, extra)
		if err != nil {
			return nil, err
		}
		rows = append(rows, r)
	}
	return rows, nil
}

func (b *bench) readHolder(ctx context.Context, extra int) (row, error) {
	cmd := b.asRole(ctx, "holder", strconv.Itoa(extra))
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, cmd.Start()); err != nil {
		return row{}, err
	}
	defer func() {
		_ = input.Close()
		_ = cmd.Wait()
	}()
	_, readyErr := bufio.NewReader(output).ReadString('\n')
	holder, findErr := proc.Find(cmd.Process.Pid)
	peer, peerErr := procfs.NewProc(cmd.Process.Pid)
	if err := errors.Join(readyErr, findErr, peerErr); err != nil {
		return row{}, err
	}
	meter := proc.NewMeter(holder.ID)
	defer meter.Close()

	times := size(b, 50_000, 2_000)
	var usage proc.Usage
	ours, oursErr := microsecondsEach(times, func() (err error) {
		usage, err = meter.Read()
		return err
	})
	var descriptors int
	theirs, theirsErr := microsecondsEach(times, func() (err error) {
		if _, err = peer.Stat(); err == nil {
			descriptors, err = peer.FileDescriptorsLen()
		}
		return err
	})
	if err := errors.Join(oursErr, theirsErr); err != nil {
		return row{}, err
	}
	if int(usage.Descriptors) != descriptors {
		return row{}, fmt.Errorf("we count %d descriptors and procfs %d", usage.Descriptors, descriptors)
	}
	return row{
		work: fmt.Sprintf("one reading, %d descriptors", descriptors), unit: "CPU µs", ours: ours,
		peer: "prometheus/procfs", theirs: theirs, atMost: 1.0 / 4,
	}, nil
}

func microsecondsEach(times int, do func() error) (float64, error) {
	before := ownCPU()
	for range times {
		if err := do(); err != nil {
			return 0, err
		}
	}
	return (ownCPU() - before).Seconds() * 1e6 / float64(times), nil
}

// holdDescriptors opens as many as it is told, says so, and keeps them until its input ends.
func holdDescriptors(args []string) error {
	count, err := strconv.Atoi(args[0])
	if err != nil {
		return err
	}
	for range count {
		file, err := os.Open(os.DevNull)
		if err != nil {
			return err
		}
		defer file.Close()
	}
	fmt.Println("ready")
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}
