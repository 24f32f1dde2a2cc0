"""The records by which a job is found from its key or its tags. They hold only digests of those."""

from duetime.core.ids import derived_id
from duetime.core.records.base import IndexKey, Listings, Record, split_key
from duetime.core.records.jobs import Job

# Tags are not written again as attempts begin and end, so they know an unfinished job only as that.
UNFINISHED = "unfinished"


class KeyHolder(Record, frozen=True, kw_only=True):
    """Names the latest unfinished job with a key. Requests with that key race for this record."""

    kind = "holder"

    job_key: str

    @classmethod
    def of(cls, job: Job) -> "KeyHolder":
        return cls(tenant=job.tenant, id=cls.id_of(job.user_key), job_key=job.key)

    @staticmethod
    def id_of(user_key: str | None) -> str:
        return derived_id(user_key)

    @classmethod
    def key_for(cls, tenant: str, user_key: str) -> str:
        return cls.key_of(tenant, cls.id_of(user_key))


class TagEntry(Record, frozen=True, kw_only=True):
    """Lists a job under one of its tags, and under that tag and its status. It expires with it."""

    kind = "tag"

    digest: str
    serial: int
    group: str
    # Unfinished jobs are listed soonest first, and the others by their serial.
    sort: int

    @property
    def listings(self) -> Listings:
        name = self.listing(self.tenant, self.digest)
        return Listings(IndexKey(name, self.serial), IndexKey(f"{name}/{self.group}", self.sort))

    @classmethod
    def of(cls, job: Job, tag: str) -> "TagEntry":
        digest = derived_id(tag)
        return cls(
            tenant=job.tenant,
            # An idempotency key can bring a job's id back, but not its serial.
            id=f"{job.id}.{job.serial}.{digest}",
            digest=digest,
            serial=job.serial,
            group=job.status if job.finished else UNFINISHED,
            sort=job.serial if job.finished else job.scheduled_for * 1000 + job.serial % 1000,
            expires_at=job.expires_at,
        )

    @classmethod
    def listing_of(cls, tenant: str, tag: str, *group: str) -> str:
        return cls.listing(tenant, derived_id(tag), *group)

    @staticmethod
    def job_key(key: str) -> str:
        """The key of the job, from the key of its entry, which so needn't be read."""
        _, tenant, id = split_key(key)
        return Job.key_of(tenant, id.partition(".")[0])
