package proc

import "github.com/shirou/gopsutil/v3/process"

// Executable gives the path of the program that the process runs.
func (id ID) Executable() (string, error) {
	return (&process.Process{Pid: int32(id.PID)}).Exe()
}
