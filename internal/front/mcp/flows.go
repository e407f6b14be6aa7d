package mcp

import (
	"cmp"
	"path/filepath"
	"slices"

	"deckhand/internal/fault"
	"deckhand/internal/host/drive"
	"deckhand/internal/host/playtest"
	"deckhand/internal/host/playtest/flow"
	"deckhand/internal/host/playtest/trace"
	"deckhand/internal/host/project"
	"deckhand/internal/host/runs/archive"
	"deckhand/internal/host/session"
	"deckhand/internal/picture"
	"deckhand/internal/steps"
)

func flowTools() []*tool {
	return []*tool{
		define("play", unbounded, "Replay flows, and show a failure's last screen. A flow is a file of input's steps, and:\n"+flow.Summary, onGame(playFlows)),
		define("save_flow", replaces, "Save the input that you have played since the last launch as a flow.", onGame(saveFlow)),
	}
}

func playFlows(c *call, deck *session.Session, game project.Game, args struct {
	Flows     []string `json:"flows,omitempty" jsonschema:"names or files; all by default"`
	Send      bool     `json:"send,omitempty"`
	Runs      int      `json:"runs,omitempty"`
	Update    bool     `json:"update,omitempty" jsonschema:"rewrite golden pictures"`
	SaveAs    string   `json:"save_as,omitempty"`
	CompareTo string   `json:"compare_to,omitempty"`
}) error {
	test, err := playtest.Prepare(c.ctx, playtest.Request{
		Game: game, Dir: c.Project, Flows: args.Flows, Send: args.Send, Runs: cmp.Or(args.Runs, 1), Update: args.Update,
		Choice: archive.Choice{Save: args.SaveAs, Compare: args.CompareTo},
	}, c.report)
	if err != nil {
		return err
	}
	defer test.Close()
	result, err := test.Play(c.ctx, deck, c.report)
	if err != nil {
		return err
	}
	c.sayf("%s", trace.Text(result))
	if i := slices.IndexFunc(result.Flows, func(f *trace.Flow) bool { return f.Status == trace.Fail }); i >= 0 {
		err = c.showFailure(result.Flows[i])
	}
	if result.Error != nil {
		return result.Error
	}
	return err
}

// showFailure leaves the model's coordinates as they were, since the game in these pictures has been closed.
func (c *call) showFailure(failed *trace.Flow) error {
	add := func(what string, data []byte) error {
		if data == nil {
			return nil
		}
		pixels, err := picture.Decode(data)
		if err != nil {
			return err
		}
		pixels = picture.Fit(pixels, defaultSide())
		p := shown{drive.Screenshot{Width: pixels.Rect.Dx(), Height: pixels.Rect.Dy()}, picture.JPEG(pixels, 0)}
		err = p.fit(imageBudget / 2)
		c.attach(p.data)
		c.sayf("Image %d: %s of %s.", len(c.images), what, failed.Name)
		return err
	}
	err := add("the last screen", failed.Timeline.LastScreen())
	if pictures := failed.Failure.Pictures; pictures != nil {
		err = cmp.Or(err, add("in red, what differs from the picture", pictures.Difference))
	}
	return err
}

func saveFlow(c *call, _ *session.Session, game project.Game, args struct {
	Name      string   `json:"name"`
	Then      []string `json:"then,omitempty" jsonschema:"expectations to end with"`
	Overwrite bool     `json:"overwrite,omitempty"`
	Recording string   `json:"recording,omitempty"`
}) error {
	if c.stateless && args.Recording == "" {
		return fault.New(fault.Usage, "save_flow needs to be told which recording").Fix("Give as recording the name in input's answer.")
	}
	d, err := c.deck()
	if err != nil {
		return err
	}
	file, err := flow.New(game, c.Project, args.Name, args.Overwrite)
	if err != nil {
		return err
	}
	launchArgs, sequence, err := d.diary.read(args.Recording)
	if err != nil {
		return err
	}
	if len(sequence) == 0 {
		return fault.New(fault.Usage, "nothing has been played since the last launch").Fix("Call launch, play with input, and then save.")
	}
	if len(sequence) > steps.MaxSteps {
		return fault.New(fault.Usage, "more than %d steps have been played since the last launch", steps.MaxSteps).Fix("Call launch, and play a shorter part.")
	}
	for i, step := range sequence {
		if step.Verb == steps.WaitImage { // in a flow, files are found from its own folder
			path, _ := filepath.Abs(drive.Resolve(c.Project, step.Text))
			if short, err := filepath.Rel(filepath.Dir(file.Path), path); err == nil {
				path = short
			}
			sequence[i].Text = filepath.ToSlash(path)
		}
	}
	text := playtest.Write(c.ctx, d.Session, game.ID, launchArgs, sequence, c.report, args.Then...)
	if _, err := flow.Parse(file, []byte(text)); err != nil {
		return err
	}
	if err := file.Save(text); err != nil {
		return err
	}
	c.sayf("Saved %s. The time between your calls became waits: replace them with expectations where you can.\n\n%s", file.Path, text)
	return nil
}
