//go:build linux

package cli_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/lab"
)

// Each round makes a new build and kills the host, the agent or the link: in
// half of the rounds after some of its bytes, in the others just after the
// last, while the Deck is putting the build in place.
func TestAHundredCutSends(t *testing.T) {
	const size, unwritten = 5 << 20, 3 << 19 // the Deck writes a megabyte at a time
	u := overSSH(t)
	random := rand.New(rand.NewPCG(2027, 1))
	previous := filepath.Join(t.TempDir(), "previous")
	u.script("")
	lab.WriteFiles(t, u.Build, map[string]string{"steady": noise(1000, 1<<20)})
	u.send()

	outcomes, finishing := map[string]int{}, 50*time.Millisecond
	for round := range 100 {
		lab.Must(t, os.RemoveAll(previous))
		lab.Must(t, os.CopyFS(previous, os.DirFS(u.Build)))
		lab.Must(t, os.RemoveAll(filepath.Join(u.Build, "small")))
		files := map[string]string{"archive": noise(round, size)}
		for i := range 20 {
			files[fmt.Sprintf("small/%d/%d", i%4, random.IntN(40))] = fmt.Sprint(round, i)
		}
		lab.WriteFiles(t, u.Build, files)

		agent, send := u.AgentPID(), u.Command(t.Context(), "send")
		after, delay := random.Int64N(size), time.Duration(0)
		if round%2 == 1 {
			after, delay = size, 1+time.Duration(random.Float64()*float64(finishing))
		}
		var staged int64
		started, struck := make(chan struct{}), make(chan struct{})
		strike := func() {
			defer close(struck)
			<-started
			switch round % 3 {
			case 0:
				_ = send.Process.Kill()
			case 1:
				_ = syscall.Kill(agent, syscall.SIGKILL)
			case 2:
				u.link.Cut()
			}
		}
		u.link.AfterUpstream(after, func() {
			// The link is faster than the Deck here, so let the Deck catch up.
			for deadline := time.Now().Add(api.Silence / 2); delay == 0 && u.staged("archive") < after-unwritten && time.Now().Before(deadline); {
				time.Sleep(time.Millisecond)
			}
			staged = u.staged("archive")
			time.AfterFunc(delay, strike)
		})
		lab.Must(t, send.Start())
		close(started)
		succeeded := send.Wait() == nil
		<-struck

		// The agent may yet finish what it has received, so look while nothing can.
		release := u.holdGame()
		isOld, isNew := lab.CompareBuilds(t, previous, u.onDeck("")), lab.CompareBuilds(t, u.Build, u.onDeck(""))
		release()
		switch {
		case isNew == nil:
			outcomes["new"]++
		case isOld == nil && !succeeded:
			outcomes["old"]++
		default:
			t.Fatalf("round %d (success = %v): not the old build: %v\nnor the new: %v", round, succeeded, isOld, isNew)
		}
		// The late blows follow the moment of the swap, however fast the machine is.
		if delay > 0 && isNew == nil {
			finishing = finishing * 2 / 3
		} else if delay > 0 {
			finishing = finishing * 5 / 4
		}
		again := u.send().Sent
		lab.Must(t, lab.CompareBuilds(t, u.Build, u.onDeck("")))
		if again > size-staged+unwritten {
			t.Errorf("round %d: %d bytes had arrived, yet %d travelled again", round, staged, again)
		}
		if isNew != nil && again < size/2 {
			outcomes[fmt.Sprint("resumed after blow ", round%3)]++
		}
	}
	if t.Log(outcomes); len(outcomes) < 5 {
		t.Error("some kind of outcome never came about")
	}
}

func (u *user) staged(name string) int64 {
	info, err := os.Stat(filepath.Join(u.deckHome, ".local/share/deckhand/stage/Bench/next", name))
	if err != nil {
		return 0
	}
	return info.Size()
}

func (u *user) holdGame() (release func()) {
	lock := flock.New(filepath.Join(u.deckHome, ".local/share/deckhand/lock/holder"))
	lab.Must(u.t, lock.Lock())
	return func() { lab.Must(u.t, lock.Close()) }
}

// sentThenChanged sends a build, and leaves a large change to it unsent.
func (u *user) sentThenChanged() {
	u.script("")
	lab.WriteFiles(u.t, u.Build, map[string]string{"data": "old"})
	u.send()
	lab.WriteFiles(u.t, u.Build, map[string]string{"data": noise(1, 60<<20)})
}

func (u *user) keepsOldThenTakesNew() transfer {
	u.t.Helper()
	if read(u.t, u.onDeck("data")) != "old" {
		u.t.Error("the old build was lost")
	}
	moved := u.send()
	lab.Must(u.t, lab.CompareBuilds(u.t, u.Build, u.onDeck("")))
	return moved
}

func TestADeckThatFallsAsleep(t *testing.T) {
	u := overSSH(t)
	u.sentThenChanged()
	u.link.AfterUpstream(30<<20, u.link.Silence)
	wantText(t, u.fails(fault.Unreachable, "send"), "sleep", "Wake")
	u.fails(fault.Unreachable, "send")
	u.holdGame()() // the agent lets go of a caller that it no longer hears
	var status struct{ Paired, Reachable bool }
	if u.Run(&status, "status"); !status.Paired || status.Reachable {
		t.Errorf("%+v", status)
	}
	u.link.Resume()
	if moved := u.keepsOldThenTakesNew(); moved.Sent > 40<<20 {
		t.Errorf("%+v", moved)
	}
}

func TestTwoSendsAtOnce(t *testing.T) {
	u := overSSH(t)
	u.sentThenChanged()
	underWay, proceed := make(chan struct{}), make(chan struct{})
	u.link.AfterUpstream(1<<20, func() { close(underWay); <-proceed })
	first := u.Command(t.Context(), "send")
	lab.Must(t, first.Start())
	<-underWay
	computer, _ := os.Hostname()
	impatient := u.Command(t.Context(), "send", "--json")
	impatient.Env = append(impatient.Env, "DECKHAND_LOCK_WAIT=0")
	out, err := impatient.Output()
	wantText(t, wantFailure(t, fault.Busy, out, err), "a send of Bench from "+computer)
	second := u.Command(t.Context(), "send")
	u.awaitProgress(second, "Waiting for the Deck: it is busy with a send of Bench from "+computer)
	close(proceed)
	lab.Must(t, first.Wait())
	lab.Must(t, second.Wait())
	lab.Must(t, lab.CompareBuilds(t, u.Build, u.onDeck("")))
}

func TestABuildRewrittenMidSend(t *testing.T) {
	u := overSSH(t)
	u.sentThenChanged()
	u.link.AfterUpstream(1<<20, func() { lab.WriteFiles(t, u.Build, map[string]string{"data": noise(2, 60<<20)}) })
	wantText(t, u.fails(fault.BuildChanged, "send"), "data changed")
	u.keepsOldThenTakesNew()
}

func TestAChangedHostKey(t *testing.T) {
	u := overSSH(t)
	u.sentThenChanged()
	u.server.RestartWithNewHostKeys()
	wantText(t, u.fails(fault.HostKeyChanged, "send"), "deckhand pair --ssh")
	u.pairOverSSH()
	u.keepsOldThenTakesNew()
}

func TestAGameThatWritesItsShippedFileAsItCloses(t *testing.T) {
	u := overSSH(t)
	u.script(`trap 'echo edited >config; exit' TERM; sleep 600 & wait`)
	lab.WriteFiles(t, u.Build, map[string]string{"config": "shipped"})
	u.send("--launch")
	lab.WriteFiles(t, u.Build, map[string]string{"new": ""})
	wantText(t, u.says("send"), "config changed or appeared on the Deck")
	lab.Must(t, lab.CompareBuilds(t, u.Build, u.onDeck("")))
}

func TestAFullDisk(t *testing.T) {
	lab.Isolated(t, func(*lab.Network) {
		u := &user{Computer: lab.NewComputer(t), t: t}
		u.deckHome = filepath.Dir(u.State) // the computer is its own Deck, on a small disk
		mount := func(flags uintptr, options string) {
			lab.Must(t, syscall.Mount("tmpfs", u.deckHome, "tmpfs", flags, options))
		}
		mount(0, "size=1000m")
		defer func() { lab.Must(t, syscall.Unmount(u.deckHome, syscall.MNT_DETACH)) }()
		u.Project = t.TempDir()
		u.Build = filepath.Join(u.Project, "build")
		u.game(nil)
		u.script("")
		lab.WriteFiles(t, u.Build, map[string]string{"data": "old"})
		u.send("--deck=local")
		refused := func(want string) {
			t.Helper()
			wantText(t, u.fails(fault.DiskFull, "send", "--deck=local"), want, "Free some space")
			staged, _ := filepath.Glob(u.deckHome + "/.local/share/deckhand/stage/*/*")
			if read(t, u.onDeck("data")) != "old" || len(staged) > 0 {
				t.Errorf("the old build is gone, or %q stayed", staged)
			}
		}

		lab.WriteFiles(t, u.Build, map[string]string{"data": noise(1, 60<<20)})
		refused("must leave 1.0 GB free")

		// Room for the bytes, but the disk gives out half way.
		mount(syscall.MS_REMOUNT, "size=2g,nr_inodes=100")
		for i := range 100 {
			lab.WriteFiles(t, u.Build, map[string]string{fmt.Sprint(i): ""})
		}
		refused("filled up")

		mount(syscall.MS_REMOUNT, "nr_inodes=1000")
		u.send("--deck=local")
		lab.Must(t, lab.CompareBuilds(t, u.Build, u.onDeck("")))

		// No room for even a folder, which is when a game is removed.
		lab.WriteFiles(t, u.onDeck(""), map[string]string{"saves/slot": "mine"})
		mount(syscall.MS_REMOUNT, "size=500m")
		for i := 0; os.Mkdir(filepath.Join(u.deckHome, fmt.Sprint("filler", i)), 0o700) == nil; i++ {
			continue
		}
		var removal struct{ Kept []string }
		if u.Run(&removal, "remove", "--deck=local"); len(removal.Kept) != 1 || read(t, removal.Kept[0]) != "mine" {
			t.Errorf("kept %q", removal.Kept)
		}
	})
}

func TestGamesKeptOnACard(t *testing.T) {
	lab.Isolated(t, func(*lab.Network) {
		u, card := &user{Computer: lab.NewComputer(t), t: t}, "/run/media/My Card"
		u.deckHome = filepath.Dir(u.State)
		lab.Must(t, os.MkdirAll(card+"/games", 0o755))
		lab.Must(t, os.Symlink(card+"/games", u.deckHome+"/devkit-game"))
		for _, version := range []string{"1", "2"} {
			u.script("echo version " + version + "; echo >>save; sleep 600")
			u.send("--deck=local", "--launch")
		}
		wantText(t, u.says("logs", "--deck=local"), "version 2")
		var removed struct{ Kept []string }
		if u.Run(&removed, "remove", "--deck=local"); len(removed.Kept) != 1 || read(t, removed.Kept[0]) != "\n\n" {
			t.Errorf("kept %q", removed.Kept)
		}
	})
}
