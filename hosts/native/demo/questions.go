package demo

// Questions are what the planted faults in the meters' readings are there to answer.
const Questions = `Ask your assistant:
  How many kWh did each meter use in each of the last 7 days?  (summarize-series; M005 was reset, M001 dropped out)
  What will all the meters draw tomorrow?                      (forecast; M009 has stopped)
  Which meters are behaving oddly?                             (find-anomalies; spikes, a drift, a stuck value)
  Which meters stopped reporting?                              (find-gaps)
`
