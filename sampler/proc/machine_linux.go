//go:build !portable

package proc

import (
	"os"
	"path"
	"strings"
	"sync"
)

const groupRoot = "/sys/fs/cgroup"

// ownGroups lists the folders of this process's control group and of those above it.
var ownGroups = sync.OnceValue(func() []string {
	text, _ := os.ReadFile("/proc/self/cgroup")
	var dirs []string
	for line := range strings.Lines(string(text)) {
		if group, ok := strings.CutPrefix(strings.TrimSpace(line), "0::"); ok {
			for dir := path.Join(groupRoot, group); strings.HasPrefix(dir, groupRoot); dir = path.Dir(dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
})

// ReadMachine reads the machine's memory and tasks.
func ReadMachine() (Machine, error) {
	var m Machine
	var buf [256]byte
	text, err := readStart("/proc/meminfo", buf[:])
	if err != nil {
		return m, err
	}
	m.TotalKB, m.AvailableKB = numberAfter(text, "MemTotal:"), numberAfter(text, "MemAvailable:")
	if text, err = readStart("/proc/loadavg", buf[:]); err != nil {
		return m, err
	}
	m.Tasks = numberAfter(text, "/")
	for _, limit := range []string{"/proc/sys/kernel/pid_max", "/proc/sys/kernel/threads-max"} {
		if text, err := readStart(limit, buf[:]); err == nil && (m.MaxTasks == 0 || leadingNumber(text) < m.MaxTasks) {
			m.MaxTasks = leadingNumber(text)
		}
	}
	for _, dir := range ownGroups() {
		m.narrow(dir)
	}
	return m, nil
}

// narrow applies a control group's limits, where they leave less room.
func (m *Machine) narrow(dir string) {
	var buf [4096]byte
	// A missing file and the word "max" both read as 0.
	number := func(file, label string) int64 {
		text, _ := readStart(dir+"/"+file, buf[:])
		return numberAfter(text, label)
	}
	if limit := number("memory.max", "") / 1024; limit > 0 {
		// The page cache counts as used, but gives way.
		cache := number("memory.stat", "\ninactive_file") + number("memory.stat", "\nactive_file")
		if room := max(0, limit-(number("memory.current", "")-cache)/1024); room < m.AvailableKB {
			m.TotalKB, m.AvailableKB = min(limit, m.TotalKB), min(room, limit)
		}
	}
	if limit := number("pids.max", ""); limit > 0 {
		if tasks := number("pids.current", ""); m.MaxTasks == 0 || limit-tasks < m.MaxTasks-m.Tasks {
			m.Tasks, m.MaxTasks = tasks, limit
		}
	}
}
