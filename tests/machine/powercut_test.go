//go:build linux

package machine

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"deckhand/internal/lab"
)

// The kernel is told to write nothing unasked, so only what deckhand makes durable survives a cut.
const forgetfulDiskScript = `
echo 0 >/proc/sys/vm/dirty_writeback_centisecs
echo 80 >/proc/sys/vm/dirty_background_ratio
echo 90 >/proc/sys/vm/dirty_ratio
mount -o remount,commit=3600,noauto_da_alloc /dev/vda /home
exec /usr/sbin/sshd -D -e
`

// Every byte of a build is incompressible and unlike those of the others.
const (
	smallBuild = 6 << 20
	largeBuild = 48 << 20 // far more than is ever in flight, with an archive that is written as large files are
)

// outage is a machine on ext4 that is sent one build after another, and loses power each time.
type outage struct {
	t        *testing.T
	random   *rand.Rand
	disk     string
	deck     *guest
	link     *lab.Link
	computer *lab.Computer

	builds    int
	old       string        // a copy of the build before the computer's present one
	finishing time.Duration // how long a whole send went on after most of its bytes
}

func TestPowerCutLeavesAWholeBuild(t *testing.T) {
	o := &outage{t: t, random: rand.New(rand.NewPCG(2, 7)), disk: lab.NewDisk(t)}
	o.deck = startGuest(t, lab.Machine{Script: forgetfulDiskScript, Disk: o.disk})
	o.link = lab.StartLink(t, o.deck.SSHAddr, lab.Shape{})
	o.computer = o.deck.Pair(o.link.Addr)
	o.checkThatACutLosesData()

	o.timeASend()
	o.cutAfterSuccess()
	o.cutMidTransfer()
	o.cutWhileFinishing()
	o.cutWhileFinishing()
	o.cutAtTheSwap()
	o.cutMidTransferAfterWriteback()

	o.deck.PowerCut() // a resumed build must be as durable as any other
	lab.Must(t, lab.CompareBuilds(t, o.computer.Build, o.sentCopy()))
}

func (o *outage) checkThatACutLosesData() {
	o.deck.login().run("echo kept >synced; sync; echo lost >unsynced")
	o.deck.PowerCut()
	home := lab.ReadDisk(o.t, o.disk, lab.GuestUser)
	synced, _ := os.ReadFile(filepath.Join(home, "synced"))
	unsynced, _ := os.ReadFile(filepath.Join(home, "unsynced"))
	if string(synced) != "kept\n" || len(unsynced) > 0 {
		o.t.Fatalf("a cut must lose only what was not synced, but it left %q and %q", synced, unsynced)
	}
	o.reboot()
}

func (o *outage) cutAfterSuccess() {
	o.nextBuild(smallBuild)
	o.computer.Run(nil, "send", "--no-build")
	o.deck.PowerCut()
	if again := o.recover("right after success", true); again > smallBuild/10 {
		o.t.Errorf("a build that had arrived took %d bytes again", again)
	}
}

func (o *outage) cutMidTransfer() {
	o.nextBuild(smallBuild)
	at := o.random.Int64N(smallBuild)
	o.sendAndCut(func() { o.awaitBytes(at) })
	o.recover(fmt.Sprintf("after %d bytes", at), false)
}

// A real transfer lasts long enough for the kernel to write most of it by itself. That part must not travel again,
// and the rest, which is lost, must not be trusted.
func (o *outage) cutMidTransferAfterWriteback() {
	o.nextBuild(largeBuild)
	written, lost := largeBuild/2+o.random.Int64N(largeBuild/8), largeBuild/8+o.random.Int64N(largeBuild/8)
	shell := o.deck.login()
	o.sendAndCut(func() {
		o.awaitBytes(written)
		shell.run("sleep 1; sync")
		o.awaitBytes(lost)
	})
	if again := o.recover(fmt.Sprintf("after %d bytes written back and %d more", written, lost), false); again > largeBuild*2/3 {
		o.t.Errorf("the send restarted: %d of %d bytes travelled again", again, largeBuild)
	}
}

func (o *outage) cutWhileFinishing() {
	o.nextBuild(smallBuild)
	delay := time.Duration(o.random.Float64() * float64(o.finishing))
	o.sendAndCut(func() {
		o.awaitBytes(smallBuild)
		o.link.Resume()
		time.Sleep(delay)
	})
	o.recover(fmt.Sprintf("%v into the last %v", delay.Round(time.Millisecond), o.finishing.Round(time.Millisecond)), false)
}

// The worst moment: another program's fsync commits the exchange of the folders, but no data with it.
func (o *outage) cutAtTheSwap() {
	o.nextBuild(smallBuild)
	shell := o.deck.login()
	o.sendAndCut(func() {
		o.awaitBytes(smallBuild / 4) // or the loop below could starve the login, on an emulated CPU
		o.link.Resume()
		shell.run(fmt.Sprintf("until grep -qsx %d %s/version; do :; done; echo >other; sync other", o.builds, lab.GameFolder))
	})
	o.recover("as the new build appeared", true)
}

func (o *outage) timeASend() {
	o.nextBuild(smallBuild)
	mostlySent := make(chan time.Time, 1)
	o.link.AfterUpstream(smallBuild, func() { mostlySent <- time.Now() })
	o.computer.Run(nil, "send", "--no-build")
	if len(mostlySent) == 0 {
		o.t.Fatal("the build took fewer bytes than it has")
	}
	o.finishing = time.Since(<-mostlySent)
}

// sendAndCut starts a send with the link held, and cuts the power when moment returns.
func (o *outage) sendAndCut(moment func()) {
	ctx, cancel := context.WithCancel(o.t.Context())
	o.link.Silence()
	var send sync.WaitGroup
	send.Go(func() {
		out, _ := o.computer.Output(ctx, "send", "--no-build", "--json") // it may fail or finish
		o.t.Logf("the send said: %.300s", out)
	})
	end := func() {
		cancel()
		send.Wait()
	}
	defer end()
	moment()
	o.deck.PowerCut()
	end()
	o.link.Cut()
	o.link.Resume()
}

// awaitBytes lets n more bytes through and holds the link there.
func (o *outage) awaitBytes(n int64) {
	passed := make(chan struct{})
	o.link.AfterUpstream(n, func() { o.link.Silence(); close(passed) })
	o.link.Resume()
	select {
	case <-passed:
	case <-time.After(2 * time.Minute):
		o.t.Fatalf("the send did not get %d bytes further", n)
	}
}

// recover checks what a cut left, then boots and sends again. It returns the bytes which that took.
func (o *outage) recover(when string, mustBeNew bool) int64 {
	sent, left := o.sentCopy(), "new"
	if notNew := lab.CompareBuilds(o.t, o.computer.Build, sent); notNew != nil {
		if mustBeNew {
			o.t.Fatalf("a cut %s did not leave the new build: %v", when, notNew)
		}
		if notOld := lab.CompareBuilds(o.t, o.old, sent); notOld != nil {
			o.t.Fatalf("a cut %s left neither build whole.\nThe old one: %v\nThe new one: %v", when, notOld, notNew)
		}
		left = "old"
	}

	o.reboot()
	o.computer.Run(nil, "status") // an agent that has to be pushed again is not part of the send
	before := o.link.Upstream()
	o.computer.Run(nil, "send", "--no-build")
	again := o.link.Upstream() - before
	o.t.Logf("a cut %s left the %s build; the next send took %d bytes", when, left, again)

	const checksums = "find . -name .deckhand -prune -o -type f -exec cksum {} + | LC_ALL=C sort"
	got, want := o.deck.login().run("cd "+lab.GameFolder+" && "+checksums), lab.Run(o.t, o.computer.Build, "sh", "-c", checksums)
	if got+"\n" != want {
		o.t.Fatalf("the send after a cut %s left\n%s\nwant\n%s", when, got, want)
	}
	return again
}

func (o *outage) reboot() {
	o.deck.PowerOn()
	o.deck.Await(lab.SSHDReady)
}

func (o *outage) sentCopy() string {
	return lab.ReadDisk(o.t, o.disk, lab.GuestUser+"/"+lab.GameFolder)
}

// nextBuild replaces the computer's build with one in which files have changed, come and gone.
func (o *outage) nextBuild(size int) {
	o.builds++
	if o.builds > 1 {
		o.old = filepath.Join(o.t.TempDir(), "old")
		lab.Must(o.t, os.Rename(o.computer.Build, o.old))
	}
	source := rand.NewChaCha8([32]byte{byte(o.builds)})
	noise := func(length int) string {
		data := make([]byte, length)
		_, _ = source.Read(data)
		return string(data)
	}
	files := map[string]string{
		lab.GameProgram: "#!/bin/sh\n",
		"version":       fmt.Sprintln(o.builds),
		"game.pck":      noise(size * 3 / 4),
	}
	const levels = 32
	for level := range levels {
		files[fmt.Sprintf("levels/%d/map", o.builds+level)] = noise(size / 4 / levels)
	}
	lab.WriteFiles(o.t, o.computer.Build, files)
}
