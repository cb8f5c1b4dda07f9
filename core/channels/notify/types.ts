/** One event for EventBridge, and optionally for the SNS topic. */
export interface Announcement {
  /** Unique among the announcements of one refresh, so that each is sent once. */
  key: string;
  detailType: string;
  fleet: string;
  /** How the refresh ended, `stalled` or `awaiting-approval` if it has not, or an alert's code. */
  outcome: string;
  detail: object;
  /** The content of `detail` as lines of text, for people who get it by email. */
  summary: string[];
  /** Whether it also goes to the SNS topic. */
  forTopic: boolean;
}
