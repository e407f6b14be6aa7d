//go:build linux

package input

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"deckhand/internal/device/gamescope"
	"deckhand/internal/device/input/evdev"
	"deckhand/internal/device/steam"
	"deckhand/internal/pause"
	"deckhand/internal/steps"
)

// slotLimit is how long Steam gets to give a new pad to a player.
const slotLimit = 5 * time.Second

var guideButton = steps.Control{Device: steps.Pad, Code: 0x13c}

// pads sends to Steam's pad for player one if a game would read that, and otherwise to our own.
// Steam's own menus read only real pads, such as ours, so the choice is made again at each press.
type pads struct {
	steam  steam.Client
	kernel *kernel

	mutex   sync.Mutex
	ownOnly bool
	finder  steamPadFinder
	focus   focus
	held    map[steps.Control]*steamPad // where each control left its rest; nil is our own pad
	used    *steamPad
}

func (p *pads) prepare(ctx context.Context, ownOnly bool) (err error) {
	p.mutex.Lock()
	p.ownOnly = ownOnly
	p.focus.missed = time.Time{}
	p.used = p.choose(nil)
	own := p.used == nil
	p.mutex.Unlock()
	if own {
		_, err = p.own(ctx)
	}
	return err
}

// choose gives the pad for the presses among some settings: Steam's, or nil for our own.
func (p *pads) choose(settings []steps.Setting) *steamPad {
	steams := p.steamPad()
	if steams == nil {
		return nil
	}
	// The guide button opens Steam's menu, and with other buttons makes Steam's shortcuts.
	_, guide := p.held[guideButton]
	guide = guide || slices.Contains(settings, steps.Setting{Control: guideButton, Value: 1})
	if app, gamingMode := p.focus.read(); gamingMode && (guide || app == gamescope.SteamAppID) {
		return nil
	}
	return steams
}

func (p *pads) steamPad() *steamPad {
	if p.ownOnly {
		return nil
	}
	return p.finder.find()
}

func presses(setting steps.Setting) bool { return setting.Device == steps.Pad && setting.Pressed() }

// plugInFor makes our own pad if these settings are the first to need it.
func (p *pads) plugInFor(ctx context.Context, settings []steps.Setting) (made bool, err error) {
	if !slices.ContainsFunc(settings, presses) || p.kernel.existingPad() != nil {
		return false, nil
	}
	p.mutex.Lock()
	needed := p.choose(settings) == nil
	p.mutex.Unlock()
	if needed {
		_, err = p.own(ctx)
	}
	return needed, err
}

// own gives our pad once it is listened to, which takes time only when it is new.
func (p *pads) own(ctx context.Context) (pad *evdev.Device, err error) {
	if pad, err = p.kernel.device(padModel); err != nil {
		return nil, err
	}
	if err := settled(ctx, pad); err != nil {
		return nil, err
	}
	// Games that Steam starts see the pad only through Steam.
	for time.Since(pad.Created) < slotLimit && p.slot() == 0 && p.steam.Running() {
		if err := pause.For(ctx, 50*time.Millisecond); err != nil {
			return nil, err
		}
	}
	return pad, nil
}

func (p *pads) slot() int { return p.steam.PadSlot(padModel.Name, padModel.Vendor, padModel.Product) }

func (p *pads) route() (name string, player int) {
	p.mutex.Lock()
	used := p.used
	p.mutex.Unlock()
	if used != nil {
		return "steam", used.player
	}
	return "uinput", p.slot()
}

func (p *pads) set(settings []steps.Setting) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.held == nil {
		p.held = map[steps.Control]*steamPad{}
	}
	var current *steamPad
	if slices.ContainsFunc(settings, presses) {
		current = p.choose(settings)
		p.used = current
	}
	reports := map[*steamPad][]steps.Setting{}
	for _, setting := range settings {
		from, held := p.held[setting.Control]
		if !held || from != nil && from.gone() {
			from = p.steamPad() // which a dead agent may have left pressed
		}
		if setting.Value == 0 {
			delete(p.held, setting.Control)
			reports[from] = append(reports[from], setting)
			continue
		}
		if held && from != current { // the focus has moved
			reports[from] = append(reports[from], steps.Setting{Control: setting.Control})
		}
		p.held[setting.Control] = current
		reports[current] = append(reports[current], setting)
	}
	var failures []error
	for to, report := range reports {
		if to != nil {
			failures = append(failures, to.send(report))
		} else {
			failures = append(failures, p.sendOwn(report))
		}
	}
	return errors.Join(failures...)
}

func (p *pads) sendOwn(report []steps.Setting) error {
	pad := p.kernel.existingPad()
	if pad == nil && !slices.ContainsFunc(report, presses) {
		return nil
	}
	if pad == nil { // the focus has moved at this very moment
		var err error
		if pad, err = p.own(context.Background()); err != nil {
			return err
		}
	}
	return pad.Send(events(report...)...)
}

// close lets go, since Steam's pad would stay pressed without us.
func (p *pads) close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for control, pad := range p.held {
		if pad != nil {
			_ = pad.send([]steps.Setting{{Control: control}})
		}
	}
	p.finder.close()
	p.focus.close()
	p.held, p.used = nil, nil
	p.ownOnly = false
}
