package export_test

import (
	"log"
	"os"
	"time"

	"github.com/c-bata/goptuna"

	"github.com/critbatch/critbatch/tuner/export"
)

func ExampleWrite() {
	// These would come from study.GetTrials, or from the store.
	trials := func(yield func(goptuna.FrozenTrial, error) bool) {
		yield(goptuna.FrozenTrial{State: goptuna.TrialStateRunning, DatetimeStart: time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC)}, nil)
	}
	if err := export.Write(os.Stdout, "csv", "demo", trials); err != nil {
		log.Fatal(err)
	}
	// Output:
	// number,state,schedule,optimizer,batch_size,alpha,gamma,period,decays,power,horizon,momentum,beta1,beta2,inner,warmup,growth,stage,runs,reached,reached_low,reached_high,steps,sfo,sfo_low,sfo_high,final_loss,oracle_calls,start,seconds,reason
	// 0,running,,,,,,,,,,,,,,,,,,,,,,,,,,,2027-01-02T03:04:05Z,,
}
