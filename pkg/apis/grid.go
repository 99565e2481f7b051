package apis

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// An Objective is what pods are held to save.
type Objective string

// The objectives.
const (
	Carbon Objective = "Carbon"
	Money  Objective = "Money"
)

// Grid says where forecasts of carbon intensity and price come from, and what held pods wait for.
type Grid struct {
	// HoldFor is what held pods wait to save: `Carbon` or `Money`. If empty, it is carbon while a forecast of that is known,
	// and otherwise money.
	HoldFor Objective `json:"holdFor"`
	// Intensity names the forecast of carbon intensity.
	Intensity IntensityFeed `json:"intensity"`
	// Price names the forecast of market prices. Give it only if your bill follows the market. A tariff beside it must be in
	// EUR.
	Price PriceFeed `json:"price"`
}

// A GridProvider is a service that forecasts carbon intensity or price.
type GridProvider string

// The providers. Only EnergyCharts has prices.
const (
	GreatBritain    GridProvider = "GreatBritain"
	ElectricityMaps GridProvider = "ElectricityMaps"
	EnergyCharts    GridProvider = "EnergyCharts"
)

// MarketCurrency is that of a PriceFeed.
const MarketCurrency = "EUR"

// A Feed is one provider's forecast for one place. Its zero value calls nothing.
type Feed struct {
	// Provider is who makes the forecast. For intensity it is `GreatBritain`, `EnergyCharts` or `ElectricityMaps`, and for
	// prices `EnergyCharts`.
	Provider GridProvider `json:"provider"`
	// Zone is your region, by the provider's name for it, such as `DE`.
	Zone GridZone `json:"zone"`
	// URL replaces the provider's own address, with a proxy's for example. Redirects are not followed.
	URL string `json:"url"`
}

// An IntensityFeed forecasts gCO2e/kWh.
type IntensityFeed struct {
	Feed `json:",inline"`
	// TokenFile holds Electricity Maps' token, and is read at each call. If empty, it is `/etc/wattpack-grid/token`, where
	// the install mounts the Secret `wattpack-grid`.
	TokenFile string `json:"tokenFile"`
}

// A PriceFeed gives the day-ahead market's prices.
type PriceFeed struct {
	Feed `json:",inline"`
	// SurchargePerKWh is the fees and taxes paid on top of the market's price, in EUR, from 0 to 10.
	SurchargePerKWh float64 `json:"surchargePerKWh"`
}

// A GridZone is a place, as its provider names it.
type GridZone string

// UnmarshalJSON implements json.Unmarshaler. It takes a region's number without quotes, and
// keeps anything else that is not text for validation to report.
func (z *GridZone) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(z)) != nil {
		*z = GridZone(data)
	}
	return nil
}

var (
	britishZone = regexp.MustCompile(`^([1-9]|1[0-7]|[A-Za-z]{1,2}[0-9][0-9A-Za-z]?)?$`)
	zoneCode    = regexp.MustCompile(`^[A-Za-z][0-9A-Za-z-]{1,31}$`)
)

func (g *Grid) validate(at *field.Path, tariff *Price) field.ErrorList {
	errs := slices.Concat(g.Intensity.validate(at.Child("intensity")), g.Price.validate(at.Child("price"), tariff))
	if g.HoldFor != "" {
		errs = append(errs, OneOf(at.Child("holdFor"), g.HoldFor, Carbon, Money)...)
	}
	return errs
}

func (f *IntensityFeed) validate(at *field.Path) field.ErrorList {
	if *f == (IntensityFeed{}) {
		return nil
	}
	errs := f.Feed.validate(at, "DE", GreatBritain, ElectricityMaps, EnergyCharts)
	switch {
	case f.TokenFile == "":
	case f.Provider != ElectricityMaps:
		errs = append(errs, field.Forbidden(at.Child("tokenFile"), "only ElectricityMaps takes a token"))
	case !path.IsAbs(f.TokenFile):
		// The value may be the token itself.
		errs = append(errs, field.Invalid(at.Child("tokenFile"), field.OmitValueType{}, "must be the absolute path of a file that holds the token"))
	}
	return errs
}

func (f *PriceFeed) validate(at *field.Path, tariff *Price) field.ErrorList {
	if *f == (PriceFeed{}) {
		return nil
	}
	errs := f.Feed.validate(at, "DE-LU", EnergyCharts)
	if tariff.IsSet() && tariff.Currency != MarketCurrency {
		errs = append(errs, field.Forbidden(at, "its prices are in EUR, so price.currency must be too"))
	}
	return append(errs, Within(at.Child("surchargePerKWh"), f.SurchargePerKWh, 0, 10)...)
}

func (f *Feed) validate(at *field.Path, exampleZone string, providers ...GridProvider) field.ErrorList {
	errs := OneOf(at.Child("provider"), f.Provider, providers...)
	if f.URL != "" {
		errs = append(errs, checkURL(at.Child("url"), f.URL)...)
	}
	zone := string(f.Zone)
	var fault string
	switch {
	case zone == "false":
		fault = `must be in quotes, as in "NO", which YAML otherwise reads as false`
	case f.Provider == GreatBritain && !britishZone.MatchString(zone):
		fault = "must be a region from 1 to 17, the first half of a postcode such as RG10, or left out for the whole country"
	case f.Provider != GreatBritain && !zoneCode.MatchString(zone):
		fault = "must be the provider's code for your grid, such as " + exampleZone
	default:
		return errs
	}
	return append(errs, field.Invalid(at.Child("zone"), zone, fault))
}
