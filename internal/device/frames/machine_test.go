//go:build linux

package frames

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"deckhand/internal/api"
	"deckhand/internal/lab"
	"deckhand/internal/metrics"
)

// fakeDeck lays out the files of an OLED Deck on battery, with a controller whose battery is not the Deck's.
func fakeDeck(t *testing.T) string {
	root := t.TempDir()
	lab.WriteFiles(t, root, map[string]string{
		"etc/os-release":                "NAME=\"SteamOS\"\nPRETTY_NAME=\"SteamOS\"\nVERSION_ID=3.7.8\nBUILD_ID=20250522.2\n",
		"proc/cpuinfo":                  "processor\t: 0\nmodel name\t: AMD Custom APU 0932\n",
		"sys/class/dmi/id/product_name": "Galileo\n",

		"sys/devices/system/cpu/cpufreq/policy0/scaling_cur_freq": "1400000\n",
		"sys/devices/system/cpu/cpufreq/policy1/scaling_cur_freq": "3500000\n",
	})
	lab.WriteFiles(t, root+"/sys/class/hwmon", map[string]string{
		"hwmon0/name": "nvme\n", "hwmon0/temp1_input": "40000\n",
		"hwmon1/name": "acpitz\n", "hwmon1/temp1_input": "61000\n",
		"hwmon3/name": "steamdeck_hwmon\n", "hwmon3/fan1_input": "0\n",
		"hwmon12/name": "amdgpu\n", "hwmon12/temp1_input": "58500\n", "hwmon12/freq1_input": "1600000000\n",
		"hwmon12/power1_input": "9250000\n", "hwmon12/power1_cap": "15000000\n", "hwmon12/device/gpu_busy_percent": "73\n",
	})
	lab.WriteFiles(t, root+"/sys/class/power_supply", map[string]string{
		"ACAD/type": "Mains\n", "ACAD/online": "0\n",
		"AB-pad/type": "Battery\n", "AB-pad/scope": "Device\n", "AB-pad/status": "Charging\n",
		"BAT1/type": "Battery\n", "BAT1/status": "Discharging\n", "BAT1/current_now": "-1500000\n", "BAT1/voltage_now": "8000000\n",
		"BAT1/charge_full": "6500000\n", "BAT1/voltage_min_design": "7700000\n",
	})
	return root
}

func want[T any](t *testing.T, got, wanted T) {
	t.Helper()
	if diff := cmp.Diff(wanted, got, cmpopts.EquateApprox(1e-9, 0)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestSensorsAndConditionsOfADeck(t *testing.T) {
	root := fakeDeck(t)
	m := findMachine(root)
	sensors := map[string]float64{
		"watts": 12, "apu_watts": 9.25, "gpu_temp_c": 58.5, "gpu_mhz": 1600, "gpu_load_pct": 73, "cpu_temp_c": 61, "cpu_mhz": 3500, "fan_rpm": 0,
	}
	want(t, m.read(), sensors)
	for name := range sensors {
		if metric, _ := metrics.Find(name); metric.Sensor == "" {
			t.Errorf("a saved run knows no sensor %s", name)
		}
	}
	want(t, m.batteryWh(), 50.05)
	want(t, m.conditions(), api.Conditions{Model: "Steam Deck OLED", CPU: "AMD Custom APU 0932",
		OS: "SteamOS 3.7.8 20250522.2", PowerLimit: 15, Power: "battery"})

	// On a weak charger the battery makes up only a part of the draw. A sensor can also stop answering.
	lab.WriteFiles(t, root, map[string]string{"sys/class/power_supply/ACAD/online": "1\n"})
	lab.Must(t, os.Remove(root+"/sys/class/hwmon/hwmon1/temp1_input"))
	delete(sensors, "watts")
	delete(sensors, "cpu_temp_c")
	want(t, m.read(), sensors)
	want(t, m.conditions().Power, "mains")
}

func TestAMissingSensorIsAbsent(t *testing.T) {
	m := findMachine(t.TempDir())
	want(t, m.read(), map[string]float64{})
	want(t, m.batteryWh(), 0)
	want(t, m.conditions(), api.Conditions{Power: "mains"})
}

func TestGPUTimeCountsEachClientOnce(t *testing.T) {
	dir := t.TempDir()
	client := func(id, engines string) string {
		return "pos:\t0\ndrm-driver:\tamdgpu\ndrm-pdev:\t0000:04:00.0\ndrm-client-id:\t" + id + "\ndrm-memory-vram:\t2048 KiB\ndrm-memory-gtt: \t1 MiB\n" + engines
	}
	var gpu gpuClients
	after := func(first, second string) time.Duration {
		lab.WriteFiles(t, dir, map[string]string{"3": client("7", first), "4": client("7", first),
			"5": client("8", second)})
		for _, fd := range []string{"3", "4", "5"} {
			gpu.add(filepath.Join(dir, fd))
		}
		gpu.busy = 0
		gpu.read()
		return gpu.busy
	}
	after("drm-engine-gfx:\t1000 ns\n", "")
	want(t, gpu.memory, 6<<20)
	want(t, after("drm-engine-gfx:\t1500 ns\ndrm-engine-dec:\t900 ns\n", "drm-engine-compute:\t20 ns\n"), 520)
	want(t, after("drm-engine-gfx:\t1400 ns\n", ""), 0)
	want(t, after("drm-engine-gfx:\t1600 ns\n", "drm-engine-compute:\t20 ns\n"), 100)
}
