import { bucket } from "./bucket";

// Signed URLs last 15 minutes; the store refuses anything longer.
export const SIGNED_URL_SECONDS = 15 * 60;

export function signedUrl(key: string): Promise<string> {
  return bucket.sign(key, { expiresIn: SIGNED_URL_SECONDS });
}

export async function eraseWorkspace(id: string): Promise<void> {
  await bucket.deletePrefix(`workspaces/${id}/`);
}
