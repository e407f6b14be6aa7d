//go:build linux

package lab

import (
	"bytes"
	_ "embed"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// kernel is the distribution's own, unpacked in the user's cache.
type kernel struct{ root, version string }

// Debian's kernel is one package; Ubuntu's keeps its modules in others.
var kernelPackage = regexp.MustCompile(`(?m)^linux-(image|binary|modules|modules-extra)-\d\S+$`)

func fetchKernel(tb testing.TB) kernel {
	tb.Helper()
	root := Cached(tb, "kernel", func(dir string) {
		needs := Run(tb, "", "apt-cache", "depends", "--recurse", "--important", "linux-image-amd64", "linux-image-generic")
		packages := kernelPackage.FindAllString(needs, -1)
		if len(packages) == 0 {
			tb.Fatal("apt knows no kernel package: run `sudo apt-get update`")
		}
		Unpack(tb, dir, packages...)
		if _, err := os.Stat(filepath.Join(dir, "lib")); err != nil { // newer packages use /usr/lib; depmod does not
			Must(tb, os.Symlink("usr/lib", filepath.Join(dir, "lib")))
		}
		Run(tb, "", "depmod", "--basedir", dir, kernelIn(tb, dir).version)
	})
	return kernelIn(tb, root)
}

func kernelIn(tb testing.TB, root string) kernel {
	versions, err := os.ReadDir(filepath.Join(root, "lib/modules"))
	Must(tb, err)
	return kernel{root, versions[0].Name()}
}

// image is the file to boot. Undoing xz takes an emulator longer than the rest of the boot, so that is done here, once.
func (k kernel) image(tb testing.TB) string {
	packed := filepath.Join(k.root, "boot", "vmlinuz-"+k.version)
	data, err := os.ReadFile(packed)
	Must(tb, err)
	const xzMagic = "\xfd7zXZ\x00\x00"
	start := bytes.Index(data, []byte(xzMagic))
	if start < 0 {
		return packed
	}
	return filepath.Join(Cached(tb, "vmlinux-"+k.version, func(dir string) {
		Must(tb, os.WriteFile(filepath.Join(dir, "vmlinux.xz"), data[start:], 0o644))
		Run(tb, dir, "xz", "--decompress", "--single-stream", "vmlinux.xz")
	}), "vmlinux")
}

// moduleFiles lists the named modules and what they need, in loading order.
func (k kernel) moduleFiles(tb testing.TB, names []string) []string {
	args := []string{"--config", os.DevNull, "--dirname", k.root, "--set-version", k.version, "--show-depends", "--all"}
	var files []string
	for line := range strings.Lines(Run(tb, "", "modprobe", append(args, names...)...)) {
		if file, ok := strings.CutPrefix(strings.TrimSpace(line), "insmod "); ok && !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return files
}

//go:embed guest/init.sh
var guestInit string

// writeInitrd packs, in dir, what the guest needs to reach the host's programs and run its script.
func (k kernel) writeInitrd(tb testing.TB, dir string, machine Machine) string {
	modules := append([]string{"virtio_pci", "9pnet_virtio", "9p"}, machine.Modules...)
	if machine.Disk != "" {
		modules = append(modules, "virtio_blk", "crc32c_generic", "ext4")
	}
	if machine.SSH {
		modules = append(modules, "virtio_net")
	}
	tree := filepath.Join(dir, "initrd.tree")
	files := k.moduleFiles(tb, modules)
	var order strings.Builder
	for _, file := range files {
		order.WriteString(filepath.Base(file) + "\n")
	}
	WriteFiles(tb, tree, map[string]string{
		"init": guestInit, "script": machine.Script, "successor": machine.Init, "modules": order.String(),
	})
	Must(tb, os.Chmod(filepath.Join(tree, "init"), 0o755))
	Run(tb, tree, "cp", append(files, Tool(tb, "busybox"), ".")...)
	Run(tb, tree, "sh", "-c", `ls | "$0" --quiet --create --format=newc --owner=0:0 >../initrd`, Tool(tb, "cpio"))
	return filepath.Join(dir, "initrd")
}
