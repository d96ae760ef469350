// A labelled progress bar. Without `fraction`, it only shows that work is going on.

export function Progress({ label, fraction }: { label: string; fraction?: number }) {
  return (
    <div class="progress" role="status">
      <span>{label}</span>
      {fraction === undefined ? (
        <progress key="indeterminate" aria-label={label} />
      ) : (
        <progress aria-label={label} value={fraction} />
      )}
    </div>
  );
}
