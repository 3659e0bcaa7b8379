package keeper

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/soakctl/soakctl/bus/samples"
)

// The files that take what is trimmed from an output file have its name and these endings.
const (
	// Overflow holds the end of what was last trimmed.
	Overflow = ".1"
	// Earlier holds the output of earlier launches.
	Earlier = ".earlier"
)

const overflowBytes = 256 << 10

// output is a load's output file. The load appends to it directly, so that its
// writes cost the keeper nothing and go on if the keeper is killed.
type output struct {
	path string
	// offset is where this launch's output begins, and size the file's last known size.
	offset, size int64
}

// openOutput opens the file for a launch, whose output will begin a line.
func openOutput(path string) (*os.File, output, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return nil, output{}, err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if last := []byte{'\n'}; err == nil && size > 0 {
		if _, err = file.ReadAt(last, size-1); err == nil && last[0] != '\n' {
			_, err = file.WriteString("\n")
			size++
		}
	}
	if err != nil {
		return nil, output{}, errors.Join(err, file.Close())
	}
	return file, output{path: path, offset: size, size: size}, nil
}

// measure gives the growth since it was last called.
func (o *output) measure() int64 {
	info, err := os.Stat(o.path)
	if err != nil {
		return 0
	}
	growth := info.Size() - o.size
	o.size, o.offset = info.Size(), min(o.offset, info.Size())
	return growth
}

// trim empties the file but for its latest sample, without which a flood would
// hide the counters. What cannot be saved on a full disk is dropped.
func (o *output) trim(limit int64) error {
	file, err := os.OpenFile(o.path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if o.offset > 0 {
		_ = save(file, o.path+Earlier, max(0, o.offset-limit), o.offset)
	}
	var kept []byte
	if sample, _ := samples.Last(o.path, o.offset); sample != nil {
		if line, err := json.Marshal(sample); err == nil {
			kept = fmt.Appendln(nil, string(line))
		}
	}
	// What the load prints between this read and the cut is lost, so nothing slow comes between.
	end := make([]byte, 2*overflowBytes)
	o.measure()
	n, _ := file.ReadAt(end, max(o.offset, o.size-overflowBytes))
	// Written before the cut, so that no newer sample can come ahead of it.
	if _, err := file.WriteAt(kept, 0); err != nil {
		kept = nil
	}
	o.offset, o.size = 0, int64(len(kept))
	err = file.Truncate(o.size)
	_ = os.WriteFile(o.path+Overflow, end[:n], 0o644)
	return err
}

func save(file *os.File, path string, from, to int64) error {
	saved, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(saved, io.NewSectionReader(file, from, to-from))
	return errors.Join(err, saved.Close())
}
