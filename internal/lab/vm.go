//go:build linux

package lab

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Machine describes a VM: the distribution's kernel under emulation, with the host's /usr read-only.
type Machine struct {
	Script   string   // run as root by `sh -e` in /job; the machine then powers off
	Init     string   // if set, a command that becomes process 1 after Script, instead
	Job      string   // a host folder, writable at /job
	Modules  []string // kernel modules to load first, such as uinput
	MemoryMB int      // 512 by default
	CPUs     int      // 1 by default
	Disk     string   // an image from NewDisk, mounted at /home
	Deck     bool     // its firmware says that it is a Steam Deck
	SSH      bool     // forward VM.SSHAddr to port 22; the guest can reach nothing
}

// VM is a started Machine.
type VM struct {
	SSHAddr string

	tb       testing.TB
	argv     []string
	favoured bool
	console  string
	qemu     *exec.Cmd
	off      chan struct{}
}

const favouredNice = "-10"

// vmPatience is only reached by a hang: emulation on a busy machine is slow.
const vmPatience = 5 * time.Minute

// StartVM boots a machine, whose power is cut when the test ends. The kernel is downloaded on first use.
func StartVM(tb testing.TB, machine Machine) *VM {
	tb.Helper()
	dir, linux := tb.TempDir(), fetchKernel(tb)
	vm := &VM{tb: tb, console: filepath.Join(dir, "console")}
	vm.argv = []string{
		Tool(tb, "qemu-system-x86_64"),
		// Programs that draw with llvmpipe crash on the emulator's newest CPU.
		"-accel", "tcg", "-cpu", "Nehalem", "-smp", strconv.Itoa(cmp.Or(machine.CPUs, 1)),
		"-m", strconv.Itoa(cmp.Or(machine.MemoryMB, 512)),
		"-nodefaults", "-display", "none", "-serial", "stdio", "-no-reboot",
		"-kernel", linux.image(tb), "-initrd", linux.writeInitrd(tb, dir, machine),
		"-append", "console=ttyS0 quiet loglevel=1 panic=-1 mitigations=off no_timer_check cryptomgr.notests",
		"-virtfs", share("usr", "/usr") + ",readonly=on",
		"-virtfs", share("etc", "/etc") + ",readonly=on",
		"-virtfs", share("job", cmp.Or(machine.Job, tb.TempDir())),
	}
	if machine.Disk != "" {
		// The host stays up, so what the guest has written needs no flushing.
		vm.argv = append(vm.argv, "-drive", "if=virtio,format=raw,cache=unsafe,file="+qemuValue(machine.Disk))
	}
	if machine.Deck {
		vm.argv = append(vm.argv, "-smbios", "type=1,manufacturer=Valve,product=Jupiter", "-smbios", "type=2,manufacturer=Valve,product=Jupiter")
		// A Deck's frame rate is judged, so other tests must not take its CPU. Without privilege, nice only warns.
		vm.argv, vm.favoured = append([]string{"nice", "-n", favouredNice}, vm.argv...), true
	}
	if machine.SSH {
		vm.SSHAddr = unusedAddress(tb)
		vm.argv = append(vm.argv, "-nic", "user,model=virtio-net-pci,restrict=on,hostfwd=tcp:"+vm.SSHAddr+"-:22")
	}
	vm.PowerOn()
	tb.Cleanup(func() {
		vm.PowerCut()
		if tb.Failed() {
			tb.Logf("the VM's console:\n%s", vm.Output())
		}
	})
	return vm
}

// PowerOn boots again after a PowerCut, with the same disk and address and an empty console.
func (vm *VM) PowerOn() {
	vm.tb.Helper()
	console, err := os.Create(vm.console)
	Must(vm.tb, err)
	defer console.Close()
	qemu, off := exec.Command(vm.argv[0], vm.argv[1:]...), make(chan struct{})
	qemu.Stdout, qemu.Stderr = console, console
	// Linux shares the CPU out among sessions. In the tests' own, a browser with raised priority would starve the machine.
	qemu.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setsid: true}
	Must(vm.tb, qemu.Start())
	if vm.favoured {
		// A process's own niceness counts only within its session.
		_ = os.WriteFile(fmt.Sprintf("/proc/%d/autogroup", qemu.Process.Pid), []byte(favouredNice), 0o644)
	}
	vm.qemu, vm.off = qemu, off
	go func() {
		_ = qemu.Wait() // qemu's status says nothing of the guest's
		close(off)
	}()
}

// PowerCut stops the machine dead. Whatever its kernel had not yet written to the disk is lost.
func (vm *VM) PowerCut() {
	_ = vm.qemu.Process.Kill()
	<-vm.off
}

// Output is what the machine has printed since it was powered on.
func (vm *VM) Output() string {
	out, err := os.ReadFile(vm.console)
	Must(vm.tb, err)
	return strings.ReplaceAll(string(out), "\r\n", "\n")
}

// Await waits until the machine has printed text.
func (vm *VM) Await(text string) {
	vm.tb.Helper()
	deadline := time.After(vmPatience)
	for off := false; !strings.Contains(vm.Output(), text); {
		if off {
			vm.tb.Fatalf("the VM stopped without printing %q", text)
		}
		select {
		case <-vm.off:
			off = true
		case <-deadline:
			vm.tb.Fatalf("gave up waiting for the VM to print %q", text)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Wait waits for the script to end, and returns its output and exit status.
func (vm *VM) Wait() (output string, status int) {
	vm.tb.Helper()
	const marker = "lab: exit status "
	vm.Await(marker)
	select {
	case <-vm.off:
	case <-time.After(vmPatience):
		vm.tb.Fatal("the VM does not power off")
	}
	output, rest, _ := strings.Cut(vm.Output(), marker)
	_, err := fmt.Sscan(rest, &status)
	Must(vm.tb, err)
	return output, status
}

func share(tag, path string) string {
	return "local,security_model=none,multidevs=remap,mount_tag=" + tag + ",path=" + qemuValue(path)
}

func qemuValue(text string) string { return strings.ReplaceAll(text, ",", ",,") }

// unusedAddress is on a loopback address of its own, where no other test takes the port while the VM is off.
func unusedAddress(tb testing.TB) string {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.1.%d.%d:0", rand.N(256), 1+rand.N(254)))
	Must(tb, err)
	defer listener.Close()
	return listener.Addr().String()
}
