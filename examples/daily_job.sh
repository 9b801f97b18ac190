#!/bin/sh
# The daily job: a state for each day's logs, then a verdict and a page for all days so far.
# It exits with 3 if the new model is worse.
#
#   sh daily_job.sh s3://logs/day=2027-01-04/ mon.state
set -e
logs=$1 state=$2

briskmetrics eval "$logs" --true click --score old,new -m auc,ne --by country --ci --clusters user --save-state "$state"
briskmetrics merge *.state --fail-if-worse ne:0.001 --report week.html
