package warmup

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// startStuck starts a warm-up, and returns once its child is stuck in the second scene.
func (s *shop) startStuck() (cmd *exec.Cmd, child string) {
	s.fault = hangs
	s.threeModels()
	cmd = s.command("warmup m --minimal")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	s.check(cmd.Start())
	s.await("the child to hang", func() bool {
		pid, err := os.ReadFile(s.path(struckFile))
		child = string(pid)
		return err == nil
	})
	return cmd, child
}

func (s *shop) await(what string, done func() bool) {
	s.Helper()
	for start := time.Now(); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			s.Fatal("gave up waiting for " + what)
		}
	}
}

func dead(pid string) bool {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	return err != nil || strings.Contains(string(stat), ") Z ")
}

func TestCtrlCKeepsWhatIsDone(t *testing.T) {
	s := newShop(t)
	cmd, child := s.startStuck()
	s.check(syscall.Kill(-cmd.Process.Pid, syscall.SIGINT))
	if r := s.wait(1, cmd).prints("Stopped early"); strings.Contains(r.stderr, "set aside") || !dead(child) {
		t.Errorf("the child is dead: %v\n%s", dead(child), r.stderr)
	}
	s.run(0, "cache check m/a.glb")
	s.run(0, "cache verify")
}

func TestTheChildDiesWithItsParent(t *testing.T) {
	s := newShop(t)
	cmd, child := s.startStuck()
	s.check(cmd.Process.Kill())
	s.wait(-1, cmd)
	s.await("the child to die", func() bool { return dead(child) })
}

func TestATerminalGetsAProgressBar(t *testing.T) {
	s := newShop(t)
	s.model("a.glb", "plain")
	master := must(os.OpenFile("/dev/ptmx", os.O_RDWR, 0))
	defer func() { s.check(master.Close()) }()
	s.check(unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	number := must(unix.IoctlGetInt(int(master.Fd()), unix.TIOCGPTN))
	terminal := must(os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0))

	cmd := s.command("warmup a.glb")
	cmd.Stderr, cmd.Env = terminal, append(cmd.Env, "TERM=xterm")
	s.check(cmd.Start())
	s.check(terminal.Close())
	shown, _ := io.ReadAll(master) // it ends with EIO
	if r := s.wait(0, cmd); !strings.Contains(string(shown), "% |") || strings.Contains(r.stdout, "\r") {
		t.Errorf("the terminal got %q, and standard output %q", shown, r.stdout)
	}
}

func TestAFullDiskFailsTheRun(t *testing.T) {
	s := newShop(t)
	s.model("a.glb", "plain", "masked")
	cmd := s.command("warmup a.glb")
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -f 4; exec "$@"`, "sh"}, cmd.Args...)
	s.check(cmd.Start())
	s.wait(1, cmd).warns("cannot save")
}
