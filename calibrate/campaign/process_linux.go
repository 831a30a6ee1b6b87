package campaign

import "syscall"

// launcherAttributes have Linux ask the launcher to end its ranks if hcclsim is killed.
func launcherAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}
