package standin

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/wattpack/wattpack/internal/atomicfile"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/test/cluster"
	"github.com/wattpack/wattpack/test/promtest"
)

// chassisScript is all that ipmi_sim can do to a machine: read one file, and add a line to another.
const chassisScript = `#!/bin/sh
cd "$(dirname "$0")" || exit 1
if [ "$*" = "get power" ]; then cat power; else echo "$*" >>commands; fi
`

const simulatorConfig = `name "standin"
set_working_mc 0x20
startlan 1
  addr 127.0.0.1 %d
  priv_limit admin
  allowed_auths_callback md5
  allowed_auths_user md5
  allowed_auths_operator md5
  allowed_auths_admin md5
  guid %s
endlan
chassis_control "/bin/sh %s"
user 2 true "wattpack" "%s" operator 10 md5
`

const simulatorCommands = `mc_setbmc 0x20
mc_add 0x20 0 no-device-sdrs 0x23 9 8 0x9f 0x1291 0xf02
mc_enable 0x20
`

// A Simulator is OpenIPMI's ipmi_sim on loopback, as the management controller of a Machine.
type Simulator struct {
	// Target lacks only its PasswordKey.
	Target apis.IPMI

	machine *Machine
	dir     string
	// obeyed counts the commands that the machine has acted on.
	obeyed int
}

// StartSimulator gives the machine a controller, whose guid is 32 hex digits in the order sent.
// The test fails on any command but a soft shutdown of a vacant node, or a power-up.
func (m *Machine) StartSimulator(f *cluster.Fixture, guid, password string) *Simulator {
	program := promtest.Program(m.t, "Debian's openipmi", "ipmi_sim")
	free, err := net.ListenPacket("udp", "127.0.0.1:0")
	f.Must(err)
	address := free.LocalAddr().(*net.UDPAddr)
	f.Must(free.Close())

	s := &Simulator{Target: apis.IPMI{Host: "127.0.0.1", Port: uint16(address.Port), Username: "wattpack"}, machine: m, dir: m.t.TempDir()}
	s.write("chassis", chassisScript)
	s.write("lan.conf", fmt.Sprintf(simulatorConfig, address.Port, guid, s.path("chassis"), password))
	s.write("bmc.emu", simulatorCommands)
	s.write("power", "power:1\n")
	s.write("commands", "")
	f.Run(cluster.Command{Path: program, Args: []string{"-n", "-c", s.path("lan.conf"), "-f", s.path("bmc.emu"), "-s", s.dir}})
	f.Eventually("ipmi_sim to listen", func() bool { return answersPing(address) })

	var chassis sync.WaitGroup
	chassis.Go(func() { wait.UntilWithContext(m.t.Context(), s.obey, 100*time.Millisecond) })
	m.t.Cleanup(chassis.Wait)
	return s
}

// Commands returns what the simulator has told the machine to do, such as "set power 1".
func (s *Simulator) Commands() []string {
	text, err := os.ReadFile(s.path("commands"))
	if err != nil {
		s.machine.t.Error(err)
	}
	lines := strings.Split(string(text), "\n")
	return lines[:len(lines)-1]
}

func (s *Simulator) obey(context.Context) {
	for _, command := range s.Commands()[s.obeyed:] {
		s.obeyed++
		switch command {
		case "set shutdown 1":
			s.machine.shutDown()
			s.write("power", "power:0\n")
		case "set power 1":
			s.write("power", "power:1\n")
			s.machine.boot()
		default:
			s.machine.t.Errorf("%s was told to %s", s.machine.name, command)
		}
	}
}

func (s *Simulator) path(name string) string { return filepath.Join(s.dir, name) }

// write replaces a file at once, as the script may be reading it.
func (s *Simulator) write(name, text string) {
	if err := atomicfile.Write(s.path(name), []byte(text), 0o600); err != nil {
		s.machine.t.Error(err)
	}
}

// answersPing sends RMCP's presence ping.
func answersPing(address *net.UDPAddr) bool {
	conn, err := net.DialUDP("udp", nil, address)
	if err != nil {
		return false
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(time.Second))
	_, _ = conn.Write([]byte{0x06, 0, 0xff, 0x06, 0, 0, 0x11, 0xbe, 0x80, 0, 0, 0})
	_, err = conn.Read(make([]byte, 64))
	return err == nil
}
