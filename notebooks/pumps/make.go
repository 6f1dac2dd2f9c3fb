//go:build ignore

// This program makes up the tables of 07-your-data.ipynb, with the faults of a real export.
// No row describes a real pump. Run it in this folder: go run make.go
package main

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"time"
)

var random = rand.New(rand.NewPCG(7, 0))

func main() {
	rows := []string{
		"Pump inspections (SYNTHETIC: made by make.go)", "", "Pump ID;Date;Site;Maker;Age (years);Load;Bearing " +
			"(°C);Vibration (mm/s);Pressure (bar);Remark;Failed",
	}
	for pump := range 450 {
		for _, row := range inspect(pump, 4, "Aldo", "Brix", "Corva") {
			if len(rows) == 412 {
				row[8] = "broken"
			}
			rows = append(rows, strings.Join(row, ";"))
		}
	}
	write("inspections.csv", rows)

	// A later file from another program: commas, another order, a new maker and no outcome yet.
	rows = []string{"Maker,Pump ID,Vibration (mm/s),Bearing (°C),Load,Pressure (bar),Age (years)"}
	for pump := range 6 {
		maker := []string{"Aldo", "Brix", "Corva", "Dunmore"}[pump%4]
		row := inspect(450+pump, 1, maker)[0]
		rows = append(rows,
			strings.ReplaceAll(
				strings.ReplaceAll(strings.Join([]string{row[3], row[0], row[7], row[6], row[5], row[8], row[4]}, ";"),
					",", "."), ";", ","))
	}
	write("this-week.csv", rows)
}

// inspect returns a pump's rows. It fails when its bearing runs too hot or too cold, when it
// vibrates more than its load explains, with age, and by a weakness of its own that no column shows.
func inspect(pump, times int, makers ...string) (rows [][]string) {
	normal := random.NormFloat64
	maker, age, weakness := pick(makers...), 1+14*random.Float64(), 0.8*normal()
	day := time.Date(2023, 1, 1+random.IntN(90), 0, 0, 0, 0, time.UTC)
	for range times {
		load, heat, excess := 0.3+0.7*random.Float64(), normal(), normal()
		odds := -3.4 + 1.4*heat*heat + 1.6*excess + 0.12*(age-8) + weakness
		if maker == "Brix" {
			odds += 0.9
		}
		failed := "no"
		if random.Float64() < 1/(1+math.Exp(-odds)) {
			failed = "yes"
		}
		rows = append(rows, []string{
			fmt.Sprintf("P-%04d", 1000+pump), day.Format(time.DateOnly), "North works", maker, decimal(age,
				1), fmt.Sprintf("%.0f%%", 100*load),
			sometimes(0.03, "-999", decimal(62+9*heat, 1)), sometimes(0.05, "n/a", decimal(2+4*load+0.7*excess, 2)),
			decimal(5.5+0.6*normal(), 2),
			sometimes(0.7, "", fmt.Sprintf("%s %s after %d h", pick("seal", "filter", "coupling"),
				pick("checked", "cleaned", "looked fine"), 100+random.IntN(9000))), failed,
		})
		day, age = day.AddDate(0, 6, 0), age+0.5
	}
	return rows
}

func pick(options ...string) string { return options[random.IntN(len(options))] }

func sometimes(share float64, rare, usual string) string {
	if random.Float64() < share {
		return rare
	}
	return usual
}

func decimal(x float64, digits int) string {
	return strings.Replace(fmt.Sprintf("%.*f", digits, x), ".", ",", 1)
}

func write(name string, rows []string) {
	if err := os.WriteFile(name, []byte(strings.Join(rows, "\n")+"\n"), 0o666); err != nil {
		log.Fatal(err)
	}
}
