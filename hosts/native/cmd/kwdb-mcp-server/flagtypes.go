package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v3"
)

// newFlag makes the flag "name" or "name,alias", which KWDB_MCP_NAME also sets.
func newFlag[T, C any, V cli.ValueCreator[T, C]](flag *cli.FlagBase[T, C, V], names string, target *T, usage string) cli.Flag {
	list := strings.Split(names, ",")
	flag.Name, flag.Aliases, flag.Usage = list[0], list[1:], usage
	flag.Value, flag.Destination = *target, target
	flag.Sources = cli.EnvVars("KWDB_MCP_" + strings.ToUpper(strings.ReplaceAll(list[0], "-", "_")))
	return flag
}

func textFlag(names string, target *string, usage string) cli.Flag {
	return newFlag(&cli.StringFlag{}, names, target, usage)
}

// secretFlag refuses an empty value, which is how an unset shell variable would turn a guard off.
func secretFlag(names string, target *string, usage string) cli.Flag {
	return newFlag(&cli.StringFlag{Validator: func(value string) error {
		if strings.TrimSpace(value) == "" {
			return errors.New("it is empty")
		}
		return nil
	}}, names, target, usage)
}

func listFlag(names string, target *[]string, usage string) cli.Flag {
	return newFlag(&cli.StringSliceFlag{}, names, target, usage)
}

func switchFlag(names string, target *bool, usage string) cli.Flag {
	return newFlag(&cli.BoolFlag{}, names, target, usage)
}

func numberFlag(names string, target *int, least int, usage string) cli.Flag {
	return newFlag(&cli.IntFlag{Config: cli.IntegerConfig{Base: 10}, Validator: func(n int) error {
		if n < least {
			return fmt.Errorf("it must be at least %d", least)
		}
		return nil
	}}, names, target, usage)
}

func durationFlag(names string, target *time.Duration, usage string) cli.Flag {
	return newFlag(&cli.DurationFlag{Validator: func(d time.Duration) error {
		if d <= 0 {
			return errors.New("it must be above zero, such as 30s")
		}
		return nil
	}}, names, target, usage)
}
