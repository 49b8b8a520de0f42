package bench

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
)

// machine says where figures were taken.
type machine struct {
	CPU     string `json:"cpu"`
	Cores   int    `json:"cores"`
	System  string `json:"system"`
	Go      string `json:"go"`
	Backend string `json:"backend"`
	Device  string `json:"device"`
	Driver  string `json:"driver"`
	// Threads counts the workers.
	Threads int `json:"threads"`
}

func describeMachine(e *app.Engine) machine {
	caps := e.Device.Caps()
	m := machine{
		CPU: cpuName(), Cores: runtime.GOMAXPROCS(0), System: runtime.GOOS + "/" + runtime.GOARCH, Go: runtime.Version(),
		Backend: caps.Backend, Device: caps.Device, Driver: caps.Driver,
	}
	m.Threads, _ = e.Threads()
	return m
}

func cpuName() string {
	if file, err := os.Open("/proc/cpuinfo"); err == nil {
		defer func() { _ = file.Close() }()
		for lines := bufio.NewScanner(file); lines.Scan(); {
			if key, name, _ := strings.Cut(lines.Text(), ":"); strings.TrimSpace(key) == "model name" {
				return strings.TrimSpace(name)
			}
		}
	}
	return cmp.Or(os.Getenv("PROCESSOR_IDENTIFIER"), runtime.GOARCH)
}

func (m machine) describe() string {
	return app.Printable(fmt.Sprintf("%s, %s, %s, %s\n%s on %s, %s; %s",
		m.CPU, app.Count(m.Cores, "core"), m.System, m.Go, m.Backend, m.Device, m.Driver, app.Count(m.Threads, "worker")))
}

var machineProbe = probe[machine]{"machine", func(c *config, _ context.Context) (machine, error) {
	options, err := c.Options(nil, c.log)
	if err != nil {
		return machine{}, err
	}
	engine, err := c.OpenHeadless(options)
	if err != nil {
		return machine{}, err
	}
	m := describeMachine(engine)
	return m, engine.Close()
}}
