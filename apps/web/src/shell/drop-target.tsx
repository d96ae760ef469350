// Accepts files that are dropped anywhere on the page.

import { useEffect, useState } from "preact/hooks";

export function DropTarget({ onFiles }: { onFiles: (files: File[]) => void }) {
  const [isDragging, setIsDragging] = useState(false);
  useEffect(() => {
    const controller = new AbortController();
    // In the capture phase, so that the editor does not insert a dropped file as text.
    const options = { capture: true, signal: controller.signal };
    function handleDrag(event: DragEvent) {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation();
      setIsDragging(
        event.type === "dragover" || (event.type === "dragleave" && event.relatedTarget !== null),
      );
      if (event.type === "drop") onFiles([...event.dataTransfer.files]);
    }
    for (const type of ["dragover", "dragleave", "drop"] as const)
      addEventListener(type, handleDrag, options);
    return () => controller.abort();
  }, [onFiles]);
  return isDragging ? <div class="drop-overlay">Drop a map, a project or a save</div> : null;
}
