//go:build linux

package session

// Homes gives the home folder of each process, by pid. Chromium overwrites its environment and a
// compositor's capabilities hide it, so such a process has that of its nearest ancestor, or else "".
func Homes(processes []Process) map[int]string {
	byPID := map[int]Process{}
	for _, process := range processes {
		byPID[process.PID] = process
	}
	homes := map[int]string{}
	for _, process := range processes {
		above := process
		for range processes { // pids can be reused while they are listed, and so form a ring
			homes[process.PID] = above.Env.Get("HOME")
			if homes[process.PID] != "" || above.PID == 0 {
				break
			}
			above = byPID[above.Stat.PPID]
		}
	}
	return homes
}
