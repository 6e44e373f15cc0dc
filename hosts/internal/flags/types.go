package flags

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"kwdb-mcp-server/core/timetext"
)

// Definition is a flag that is bound to its field, before a command has chosen its Look.
type Definition struct {
	Name, Usage string
	Flag        func(Look) cli.Flag
	// turnsOnAuthentication keeps a blank variable from counting as unset.
	turnsOnAuthentication bool
}

// Look is what may differ between the commands that take a flag.
type Look struct {
	Usage   string
	Hidden  bool
	Sources cli.ValueSourceChain
}

// newFlag defines the flag "name" or "name,alias".
func newFlag[T, C any, V cli.ValueCreator[T, C]](flag *cli.FlagBase[T, C, V], names string, target *T, usage string) Definition {
	list := strings.Split(names, ",")
	flag.Name, flag.Aliases = list[0], list[1:]
	flag.Value, flag.Destination = *target, target
	return Definition{Name: flag.Name, Usage: usage, Flag: func(look Look) cli.Flag {
		flag.Usage, flag.Hidden, flag.Sources = look.Usage, look.Hidden, look.Sources
		return flag
	}}
}

func textFlag(names string, target *string, usage string) Definition {
	return newFlag(&cli.StringFlag{}, names, target, usage)
}

// secretFlag refuses an empty value, which is what an unset shell variable gives.
func secretFlag(names string, target *string, usage string) Definition {
	return newFlag(&cli.StringFlag{Validator: func(value string) error {
		if strings.TrimSpace(value) == "" {
			return errors.New("it is empty: give a secret, or leave it out altogether to run without one")
		}
		return nil
	}}, names, target, usage)
}

// tokenFlag is a secretFlag that refuses a blank variable too, which would otherwise open the server to all.
func tokenFlag(names string, target *string, usage string) Definition {
	definition := secretFlag(names, target, usage)
	definition.turnsOnAuthentication = true
	return definition
}

func listFlag(names string, target *[]string, usage string) Definition {
	return newFlag(&cli.StringSliceFlag{}, names, target, usage)
}

func switchFlag(names string, target *bool, usage string) Definition {
	return newFlag(&cli.BoolFlag{}, names, target, usage)
}

func numberFlag(names string, target *int, least int, usage string) Definition {
	return newFlag(&cli.IntFlag{Config: cli.IntegerConfig{Base: 10}, Validator: func(n int) error {
		if n < least {
			return fmt.Errorf("it must be at least %d", least)
		}
		return nil
	}}, names, target, usage)
}

func spanFlag(names string, target *time.Duration, usage string) Definition {
	return newFlag(&cli.FlagBase[time.Duration, cli.NoConfig, spanValue]{}, names, target, usage)
}

type spanValue struct{ target *time.Duration }

func (spanValue) Create(value time.Duration, target *time.Duration, _ cli.NoConfig) cli.Value {
	*target = value
	return spanValue{target}
}

func (spanValue) ToString(d time.Duration) string { return timetext.FormatSpan(d) }
func (v spanValue) String() string                { return v.ToString(*v.target) }
func (v spanValue) Get() any                      { return *v.target }

func (v spanValue) Set(text string) (err error) {
	*v.target, err = timetext.ParseSpan(text)
	return err
}
