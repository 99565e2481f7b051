package rigself

import (
	"bufio"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/wattpack/wattpack/test/rig"
)

// holdVariable makes the test binary start a rig, print its scratch folder and wait to be killed.
const holdVariable = "WATTPACK_RIG_HOLD"

func hold() int {
	r, err := rig.Start(context.Background())
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	fmt.Println(r.Dir)
	select {}
}

func TestASecondRigLeavesNothingWhenKilled(t *testing.T) {
	f := rig.Use(t)
	self, err := os.Executable()
	f.Must(err)
	second := exec.CommandContext(t.Context(), self)
	second.Env, second.Stderr = append(os.Environ(), holdVariable+"=1"), os.Stderr
	second.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdout, err := second.StdoutPipe()
	f.Must(err)
	f.Must(second.Start())
	line, err := bufio.NewReader(stdout).ReadString('\n')
	f.Must(err)
	scratch := strings.TrimSpace(line)
	if !hasCgroup(filepath.Base(scratch)) {
		t.Error("the second rig has no cgroup to leave behind")
	}

	f.Must(syscall.Kill(-second.Process.Pid, syscall.SIGKILL))
	_ = second.Wait() // It was killed.

	// A cgroup can be removed only once its processes have ended.
	f.Eventually("its files and cgroups to go", func() bool {
		_, err := os.Stat(scratch)
		return os.IsNotExist(err) && !hasCgroup(filepath.Base(scratch))
	})
	run(t, f, "unharmed", "node-1", rig.Busybox, "sleep", "inf")
}

func hasCgroup(name string) (found bool) {
	// Groups come and go during the walk.
	_ = filepath.WalkDir("/sys/fs/cgroup", func(path string, _ fs.DirEntry, _ error) error {
		found = found || filepath.Base(path) == name
		return nil
	})
	return found
}
