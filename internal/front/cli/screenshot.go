package cli

import (
	"errors"
	"fmt"
	"image"
	"regexp"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/drive"
	"deckhand/internal/host/session"
	"deckhand/internal/steps"
)

func (a *app) screenshotCommand() *cobra.Command {
	request := drive.Request{Folder: ".", WatchGame: true}
	command := &cobra.Command{
		Use:     "screenshot [FILE]",
		Short:   "Save what the Deck's screen shows, as PNG or JPEG",
		Long:    "Saves what the Deck's screen shows. FILE ends in .png or .jpg, and - is a PNG on stdout.\nWithout one, it is named after the time.",
		Example: "  deckhand screenshot boss.png\n  deckhand screenshot button.png --region 540,380,200,60",
		Args:    cobra.MaximumNArgs(1),
	}
	shotFlags(command, &request.Shot)
	command.RunE = func(command *cobra.Command, args []string) error {
		name := first(args)
		switch {
		case name == "":
			name = time.Now().Format("screenshot-2006-01-02-150405.000.png")
		case name == "-" && a.json:
			return fault.New(fault.Usage, "the picture and the JSON cannot both go to stdout").Fix("Name a file.")
		case name == "-":
			name, request.Keep = "stdout.png", func(_ string, data []byte) error {
				_, _ = a.rawStdout.Write(data) // which remembers a failure
				return nil
			}
		}
		request.Steps = []steps.Step{{Verb: steps.Screenshot, Text: name, Source: "screenshot " + name}}
		return a.withDeck(func(deck *session.Session) error {
			result, err := drive.Input(command.Context(), deck, request, a.report)
			result.Warn(a.report)
			if err != nil || request.Keep != nil {
				return err
			}
			shot := struct {
				drive.Screenshot
				Launch *api.LaunchRecord `json:"launch,omitempty"`
			}{result.Screenshots[0], result.Launch}
			return a.result(shot, func() { a.saySaved(shot.Screenshot) })
		})
	}
	return command
}

func (a *app) saySaved(s drive.Screenshot) {
	of := ""
	if (drive.Size{Width: s.Width, Height: s.Height}) != s.Screen {
		of = fmt.Sprintf(" of a %dx%d screen", s.Screen.Width, s.Screen.Height)
	}
	a.sayf("Saved %s: %dx%d%s, %s.", s.File, s.Width, s.Height, of, size(int64(s.Bytes)))
}

func shotFlags(command *cobra.Command, shot *api.Shot) {
	flags := command.Flags()
	flags.BoolVar(&shot.GameOnly, "game-only", false, "in Gaming Mode, leave out Steam's overlays and the cursor")
	flags.Func("region", "capture only this part of the screen, given as `X,Y,W,H`", func(text string) (err error) {
		shot.Region, err = parseRegion(text)
		return err
	})
	flags.Func("max-size", "scale pictures down to this many `pixels` on the longer side",
		wholeNumber(&shot.MaxSize, 1, 20_000))
	flags.Func("quality", "of a JPEG, in `percent`", wholeNumber(&shot.Quality, 1, 100))
}

func parseRegion(text string) (image.Rectangle, error) {
	var n [4]int
	words := regexp.MustCompile(`^ *(\d{1,5}) *, *(\d{1,5}) *[, ] *(\d{1,5}) *[,x] *(\d{1,5}) *$`).FindStringSubmatch(text)
	for i := 1; i < len(words); i++ {
		n[i-1], _ = strconv.Atoi(words[i])
	}
	if n[2] == 0 || n[3] == 0 {
		return image.Rectangle{}, errors.New("it takes the left, top, width and height in pixels, such as 540,380,200,60")
	}
	return image.Rect(n[0], n[1], n[0]+n[2], n[1]+n[3]), nil
}

func wholeNumber(into *int, least, most int) func(string) error {
	return func(text string) error {
		words := steps.NewWords(text)
		*into = words.Number("it", least, most)
		return words.End()
	}
}

func holdLimitFlag(command *cobra.Command, limit *time.Duration) {
	*limit = steps.DefaultHoldLimit
	command.Flags().Func("hold-limit", "how long a hold or a freeze may be left open, as `time` such as 90s or 5m (default 60s)", func(text string) (err error) {
		if *limit, err = time.ParseDuration(text); err != nil || *limit <= 0 || *limit > steps.MaxWait {
			return errors.New("it takes a time with its unit, up to 1h")
		}
		return nil
	})
}

func ownPadFlag(command *cobra.Command, own *bool) {
	command.Flags().BoolVar(own, "own-pad", false, "use deckhand's pad even where Steam has one")
}
