//go:build linux

package frames

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"deckhand/internal/api"
	"deckhand/internal/metrics"
)

// machine is the hardware, as the files under a root folder describe it.
type machine struct {
	root    string
	gpu     string // amdgpu's hwmon folder
	battery string
	charger string
	sensors []sensor
}

// sensor is the first of some files that exists, and the factor to its unit.
type sensor struct {
	name, file string
	scale      float64
}

// findMachine goes by names, as the numbers of the folders change from one start to the next.
func findMachine(root string) *machine {
	m := &machine{root: root}
	monitors := map[string]string{}
	for _, folder := range slices.Backward(m.glob("sys/class/hwmon/*")) {
		monitors[textIn(folder+"/name")] = folder
	}
	add := func(name string, scale float64, folder string, files ...string) {
		for _, file := range files {
			if path := filepath.Join(folder, file); folder != "" && textIn(path) != "" {
				m.sensors = append(m.sensors, sensor{name, path, scale})
				return
			}
		}
	}
	m.gpu = monitors["amdgpu"]
	power := metrics.GPUWatts
	if m.deckModel() != "" {
		power = metrics.APUWatts
	}
	add(power, 1e-6, m.gpu, "power1_average", "power1_input")
	add(metrics.GPUTemp, 1e-3, m.gpu, "temp1_input")
	add(metrics.GPUClock, 1e-6, m.gpu, "freq1_input")
	add(metrics.GPULoad, 1, m.gpu, "device/gpu_busy_percent")
	add(metrics.CPUTemp, 1e-3, cmp.Or(monitors["k10temp"], monitors["coretemp"], monitors["acpitz"]), "temp1_input")
	add(metrics.Fan, 1, cmp.Or(monitors["steamdeck_hwmon"], monitors["jupiter"]), "fan1_input")
	for _, core := range m.glob("sys/devices/system/cpu/cpufreq/policy*") {
		add(metrics.CPUClock, 1e-3, core, "scaling_cur_freq")
	}
	for _, supply := range m.glob("sys/class/power_supply/*") {
		switch kind := textIn(supply + "/type"); {
		case kind == "Battery" && textIn(supply+"/scope") != "Device": // "Device" is a controller's
			m.battery = cmp.Or(m.battery, supply)
		case kind == "Mains":
			m.charger = supply
		}
	}
	return m
}

func (m *machine) glob(pattern string) []string {
	found, _ := filepath.Glob(filepath.Join(m.root, pattern))
	return found
}

// read gives the sensors that answer. Of the cores' clocks it gives the highest, which is a busy core's.
func (m *machine) read() map[string]float64 {
	values := map[string]float64{}
	for _, s := range m.sensors {
		if raw := numbersIn(s.file); len(raw) > 0 {
			values[s.name] = max(values[s.name], float64(raw[0])*s.scale)
		}
	}
	// On mains the battery's current says nothing of what the machine draws.
	if m.onBattery() {
		fromCurrent := millionths(m.battery, "current_now") * millionths(m.battery, "voltage_now")
		if watts := cmp.Or(millionths(m.battery, "power_now"), fromCurrent); watts > 0 {
			values[metrics.Watts] = watts
		}
	}
	return values
}

// onBattery asks the charger too, since a full battery, or one on a weak charger, discharges now and then.
func (m *machine) onBattery() bool {
	plugged := m.charger != "" && textIn(m.charger+"/online") == "1"
	return m.battery != "" && !plugged && textIn(m.battery+"/status") == "Discharging"
}

// batteryWh is what the full battery holds, or 0.
func (m *machine) batteryWh() float64 {
	volts := cmp.Or(millionths(m.battery, "voltage_min_design"), millionths(m.battery, "voltage_now"))
	return cmp.Or(millionths(m.battery, "energy_full"), millionths(m.battery, "charge_full")*volts)
}

// millionths reads a file in a unit such as µW, or gives 0. Some batteries count a discharge as negative.
func millionths(folder, file string) float64 {
	if raw := numbersIn(filepath.Join(folder, file)); folder != "" && len(raw) > 0 {
		return float64(max(raw[0], -raw[0])) / 1e6
	}
	return 0
}

func (m *machine) product() string {
	return textIn(filepath.Join(m.root, "sys/class/dmi/id/product_name"))
}

func (m *machine) deckModel() string {
	return map[string]string{"Jupiter": "Steam Deck LCD", "Galileo": "Steam Deck OLED"}[m.product()]
}

// conditions gives those that the hardware and the system decide.
func (m *machine) conditions() api.Conditions {
	release := fieldsIn(filepath.Join(m.root, "etc/os-release"), "=")
	system := []string{release["PRETTY_NAME"]}
	for _, part := range []string{release["VERSION_ID"], release["BUILD_ID"]} {
		if !strings.Contains(system[0], part) {
			system = append(system, part)
		}
	}
	cpu := fieldsIn(filepath.Join(m.root, "proc/cpuinfo"), ":")["model name"]
	power := api.OnMains
	if m.onBattery() {
		power = api.OnBattery
	}
	return api.Conditions{
		Model: cmp.Or(m.deckModel(), m.product(), cpu), CPU: cpu, OS: strings.TrimSpace(strings.Join(system, " ")),
		PowerLimit: millionths(m.gpu, "power1_cap"), Power: power,
	}
}
