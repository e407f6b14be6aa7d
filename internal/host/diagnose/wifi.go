package diagnose

import (
	"context"

	"deckhand/internal/api"
	"deckhand/internal/host/session"
	"deckhand/internal/progress"
)

const noPowerSaving = "`deckhand doctor --no-wifi-power-save` turns Wi-Fi power saving off."

// TurnOffPowerSave turns off the Deck's Wi-Fi power saving, and says how to undo that.
// It fails unless the radio agrees.
func TurnOffPowerSave(ctx context.Context, deck *session.Session, report progress.Func) (Finding, error) {
	wifi, err := session.Do(ctx, deck, api.TurnOffPowerSave, api.None{}, nil, report)
	if err != nil {
		return Finding{}, err
	}
	finding := found("wifi", OK, "Wi-Fi power saving was off already")
	if wifi.Changed {
		radio := printable(wifi.Interface)
		finding = found("wifi", Note, "Wi-Fi power saving is now off, which costs some battery").
			because("iw says so of " + radio).
			fix("To undo it, restart the Deck, or run `sudo iw dev " + radio + " set power_save on` there.")
	}
	return inArea(AreaLink, finding)[0], nil
}

func (f *facts) wifi() Finding {
	if f.WiFiPowerSave != "on" {
		return Finding{}
	}
	return found("wifi", Note, "Wi-Fi power saving is on").
		because("the radio dozes between packets, which delays answers").
		fix("Nothing, unless commands or the live view lag. " + noPowerSaving)
}
