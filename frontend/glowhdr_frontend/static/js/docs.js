/** Starts Swagger UI, which the content security policy forbids an inline script to do. */

const swagger = Reflect.get(window, "SwaggerUIBundle");
swagger({ url: "/openapi.json", dom_id: "#reference", deepLinking: true, validatorUrl: null });
