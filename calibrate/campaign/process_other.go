//go:build !linux

package campaign

import "syscall"

func launcherAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
