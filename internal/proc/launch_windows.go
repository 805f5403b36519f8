package proc

import (
	"os/exec"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// launch starts cmd in a job object. Windows ends all its processes when its last handle closes,
// which also happens however Vise dies.
func launch(cmd *exec.Cmd, spec Spec) (child, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return child{}, err
	}
	if spec.Terminal != nil {
		err = spec.Terminal.device.Start(cmd)
	} else {
		cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
		err = cmd.Start()
	}
	if err == nil {
		if err = confine(job, cmd.Process.Pid); err != nil {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
		}
	}
	if err != nil {
		_ = windows.CloseHandle(job)
		return child{}, err
	}
	ended := make(chan struct{})
	kill := func() {
		select {
		case <-ended:
		case <-time.After(spec.Grace):
		}
		_ = windows.CloseHandle(job)
	}
	wait := func() (Exit, bool) {
		if spec.Terminal != nil {
			cmd.ProcessState, _ = cmd.Process.Wait() // the console started it, and not cmd
		} else {
			_ = cmd.Wait() // the code is in ProcessState
		}
		close(ended)
		return Exit{Code: cmd.ProcessState.ExitCode()}, false
	}
	return child{pid: cmd.Process.Pid, kill: kill, wait: wait}, nil
}

func confine(job windows.Handle, pid int) error {
	var info windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	info.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)))
	if err != nil {
		return err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(pid))
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process) //nolint:errcheck // Nothing can be done about it.
	return windows.AssignProcessToJobObject(job, process)
}

func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}
