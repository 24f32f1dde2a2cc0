"""Claims what is due soon, for the rule's ticks and for Scheduler entries. `{}` runs a tick."""

from duetime.aws.installation import Installation
from duetime.aws.tick import Dispatcher

installation = Installation()
handler = installation.observed(Dispatcher(installation))
