module scoring

go 1.22
